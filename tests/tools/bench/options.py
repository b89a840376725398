"""The options by which a benchmark is given an embedding server."""

from ai_context.home import settings


def add_server(parser):
    parser.add_argument("--embeddings", nargs=2, metavar=("URL", "MODEL"))


def embed(hub, server):
    if server:
        for key, value in zip(("url", "model"), server, strict=True):
            settings.put(hub.root, f"embeddings.{key}", value)
        assert not hub.upkeep.embed().refused

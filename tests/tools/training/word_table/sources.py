"""The texts that the table is fitted on, from pinned Debian and PyPI packages and from here.

Nothing is installed or run: each package is downloaded and read. None of its text is in the table.
"""

import gzip
import html
import json
import random
import re
import subprocess
import sys
import zipfile
from pathlib import Path

SHORTEST, LONGEST = 3, 18  # words; short texts teach the most for the time that they take
DOCUMENTED = r'''(?s)(?:def|class) (\w+)(?:(?!:\n).){0,600}:\n +r?"""\s*(.*?)(?:\n\n|""")'''
OWN_PROMPTS = "prompts"
WORTH_READING = re.compile(r"\.py$|dataset\.json$")


def docstrings(folder):
    """Yield the name and the first sentence of each documented function and class."""
    for path in sorted(folder.rglob("*.py")):
        if not {"test", "tests"} & set(path.relative_to(folder).parts):
            for name, paragraph in re.findall(DOCUMENTED, read(path)):
                for summary in sentences(paragraph)[:1]:
                    yield f"{name}: {summary}"


def module_descriptions(folder):
    """Yield what Ansible's modules say that they do."""
    for path in sorted(folder.rglob("modules/*.py")):
        for line in re.findall(r"(?m)^(?:short_description|- name): (.+)", read(path)):
            yield line.strip("\"' ")


def go_comments(folder):
    for path in sorted(folder.rglob("*.go")):
        if path.is_file() and not {"cmd", "runtime", "syscall", "test"} & set(path.parts[-5:]):
            for comment in re.findall(r"(?m)((?:^// .*\n)+)func ", read(path)):
                yield from sentences(comment.replace("// ", ""))[:1]


def manual(pattern):
    """Return a reader of the sentences in the paragraphs of a manual's HTML pages."""

    def reader(folder):
        for path in sorted(folder.glob(pattern)):
            for paragraph in re.findall(
                r'(?s)<(?:p|div class="para")>(.*?)</(?:p|div)>', read(path)
            ):
                yield from sentences(html.unescape(re.sub(r"<[^>]*>", "", paragraph)))

    return reader


def computing_dictionary(folder):
    text = gzip.decompress((folder / "usr/share/dictd/foldoc.dict.dz").read_bytes()).decode()
    for word, meaning in re.findall(r"(?m)^(\S.*)\n\n((?:   .*\n)+)", text):
        for sentence in sentences(re.sub(r"<[^>]*>|[{}]", "", meaning))[:1]:
            yield f"{word}: {sentence}"


def english_dictionary(folder):
    """Yield WordNet's definitions and examples, without those of names and of Latin species."""
    for path in sorted(folder.glob("usr/share/wordnet/data.*")):
        for word, gloss in re.findall(r"(?m)^\d{8} \d\d \w \w\w ([a-z_]+) .*\| (.*)", read(path)):
            yield f"{word}: {gloss.partition(';')[0].strip()}"
            yield from re.findall(r'"([^"]+)"', gloss)


def chat(folder):
    for conversation in json.loads(read(folder / "chitchat_dataset/dataset.json")).values():
        for turn in conversation["messages"]:
            yield from (message["text"] for message in turn if len(message["text"]) > 40)


def prompts(folder):
    """Yield the sentences of the model-written prompts on which capture's scorer is trained."""
    for path in sorted(folder.glob("*.txt")):
        for line in re.split("[\n⏎]", re.sub("⟦me:|[⟦⟧]", "", read(path))):
            yield from re.split(r"(?<=[.?!]) ", line)


# Each package, with its reader and the most texts of it that the model embeds. Django, IPython,
# pandas and toolz are not among them, because CoSQA holds many of their functions.
SOURCES = {
    OWN_PROMPTS: (prompts, 8192),
    "boltons==26.2.0": (docstrings, 2048),
    "matplotlib==3.11.2": (docstrings, 4096),
    "scipy==1.17.1": (docstrings, 4096),
    "twisted==26.10.0": (docstrings, 6144),
    "sqlalchemy==2.1.10": (docstrings, 4096),
    "astropy==8.0.3": (docstrings, 4096),
    "nltk==3.10.4": (docstrings, 4096),
    "sympy==1.14.0": (docstrings, 6144),
    "scikit-image==0.26.0": (docstrings, 2048),
    "kivy==2.3.2": (docstrings, 2048),
    "celery==5.7.0": (docstrings, 2048),
    "mne==1.13.2": (docstrings, 4096),
    "pyglet==2.1.19": (docstrings, 2048),
    "ansible==12.3.0": (module_descriptions, 6144),
    "chitchat-dataset==0.9.0": (chat, 12288),
    "python3.11-doc=3.11.2-6+deb12u9": (manual("usr/share/doc/python3.11/html/*/*.html"), 12288),
    "nodejs-doc=18.20.4+dfsg-1~deb12u3": (manual("usr/share/doc/nodejs/api/*.html"), 4096),
    "git-doc=1:2.39.5-0+deb12u3": (manual("usr/share/doc/git-doc/*.html"), 4096),
    "debian-handbook=11.20220922": (manual("usr/share/doc/*/html/en-US/*.html"), 4096),
    "golang-1.19-src=1.19.8-2": (go_comments, 4096),
    "dict-foldoc=20230119-1": (computing_dictionary, 4096),
    "wordnet-base=1:3.0-37": (english_dictionary, 12288),
}


def texts_of(package, work):
    """Return a package's distinct texts of a useful length, in a seeded random order."""
    kept = work / "texts" / f"{name_of(package)}.json"
    reader, _ = SOURCES[package]
    if not kept.exists():
        found = {" ".join(text.split()) for text in reader(unpacked(package, work))}
        texts = sorted(t for t in found if t.isascii() and SHORTEST <= len(t.split()) <= LONGEST)
        random.Random(0).shuffle(texts)
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(texts))
    return json.loads(read(kept))


def unpacked(package, work):
    if package == OWN_PROMPTS:
        return Path(__file__).parent.parent / OWN_PROMPTS
    folder = work / "packages" / name_of(package)
    folder.mkdir(parents=True, exist_ok=True)
    if "==" in package:
        download = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*download, "--quiet", package], cwd=folder, check=True)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            wheel.extractall(folder, filter(WORTH_READING.search, wheel.namelist()))
    else:
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", next(folder.glob("*.deb")), folder], check=True)
    return folder


def name_of(package):
    return re.sub(r"\W+", "-", package)


def sentences(paragraph):
    plain = " ".join(re.sub(r":\w+:(?=`)|\b[A-Z]\{|[`{}]", "", paragraph).split())
    return re.split(r"(?<=[a-z)][.?!]) (?=[A-Z])", plain) if plain else []


def read(path):
    return path.read_text("utf-8", errors="replace")

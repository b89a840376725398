# From the repository's root: docker build -f demo/Dockerfile .
FROM python:3.13-slim
RUN apt-get update && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 hub \
    && install --directory --owner hub --mode 700 /data
COPY pyproject.toml README.md /src/
COPY ai_context /src/ai_context
RUN pip install --no-cache-dir /src && rm -rf /src

USER hub
ENV AI_CONTEXT_ROOT=/data
VOLUME /data
EXPOSE 8765
HEALTHCHECK CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8765/health', timeout=5)"]
CMD ["ai-context", "serve", "--host", "0.0.0.0"]

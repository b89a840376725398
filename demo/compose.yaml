# docker compose up                  the hub at http://127.0.0.1:8765; its log shows the one-time code
# docker compose --profile tls up    also at https://$HUB_NAME, given tls/cert.pem and tls/key.pem
name: ai-context

x-model: &model
  image: michaelf34/infinity:0.0.77-cpu
  volumes: [models:/models]

services:
  hub:
    build: {context: .., dockerfile: demo/Dockerfile}
    command:
      - sh
      - -ec
      - |
        ai-context config set embeddings.url http://embeddings:7997/v1
        ai-context config set embeddings.model multilingual
        exec ai-context serve --host 0.0.0.0 --name "$$HUB_NAME"
    environment: {HUB_NAME: "${HUB_NAME:-localhost}"}
    ports: ["127.0.0.1:8765:8765"]
    networks: [default, inside]
    volumes: [hub:/data]
    restart: unless-stopped

  # Runs once, so that the server that sees the memory's text needs no way out.
  download:
    <<: *model
    entrypoint:
      - python3
      - -c
      - |
        import huggingface_hub, os
        if not os.path.exists("/models/multilingual/complete"):
            huggingface_hub.snapshot_download(
                "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
                local_dir="/models/multilingual",
                allow_patterns=["*.json", "*.txt", "*.safetensors", "*.model"],
            )
            open("/models/multilingual/complete", "w").close()

  embeddings:
    <<: *model
    command: >-
      v2 --model-id /models/multilingual --served-model-name multilingual
      --port 7997 --url-prefix /v1 --engine torch --device cpu --no-bettertransformer
    environment: {DO_NOT_TRACK: "1", HF_HUB_OFFLINE: "1"}
    depends_on: {download: {condition: service_completed_successfully}}
    networks: [inside]
    restart: unless-stopped

  proxy:
    image: nginx:stable-alpine
    profiles: [tls]
    ports: ["443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./tls:/etc/nginx/tls:ro
    depends_on: [hub]
    restart: unless-stopped

networks:
  inside: {internal: true}

volumes:
  hub:
  models:

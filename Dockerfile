# wsb and its locked dependencies. Where the host's Python cannot be mounted (macOS), Python Builders
# run in this image:  docker build -t worksurface-build .
ARG BASE=python:3.12-slim
FROM ${BASE}

WORKDIR /opt/wsb
COPY pyproject.toml uv.lock README.md LICENSE ./
RUN python -m pip install --no-cache-dir --target /tmp/uv uv \
    && /tmp/uv/bin/uv export --quiet --no-cache --frozen --no-dev --no-emit-project -o /tmp/locked.txt \
    && python -m pip install --no-cache-dir --no-deps -r /tmp/locked.txt \
    && rm -r /tmp/uv /tmp/locked.txt

# Editable, so that the sandbox can lay the host's own wsb over this folder, with the demo's questions masked.
COPY wsb wsb
RUN python -m pip install --no-cache-dir --no-deps --editable . \
    && python -m compileall -q wsb \
    && chmod -R a+rX .

USER 65534:65534
ENV HOME=/tmp
WORKDIR /tmp
ENTRYPOINT ["python", "-m", "wsb"]

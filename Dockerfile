# Any Debian-like image with Python 3.11 or later and its venv module will do.
ARG BASE_IMAGE=python:3.12-slim-bookworm

FROM ${BASE_IMAGE} AS build
ENV UV_PROJECT_ENVIRONMENT=/opt/mercer UV_PYTHON=python3 UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv sync --frozen --all-extras --no-install-project --compile-bytecode
COPY README.md LICENSE ./
COPY core core
COPY service service
RUN /opt/uv/bin/uv sync --frozen --all-extras --no-editable --compile-bytecode

FROM ${BASE_IMAGE}
ENV PATH=/opt/mercer/bin:$PATH MERCER_DATA_DIR=/data NUMBA_CACHE_DIR=/var/cache/mercer
RUN useradd --uid 10001 --create-home mercer \
    && install -d -o mercer -g mercer -m 700 /data \
    && install -d -o mercer -g mercer /var/cache/mercer
COPY --from=build /opt/mercer /opt/mercer
USER 10001
WORKDIR /home/mercer
RUN python -c "from mercer.warmup import warm_up; warm_up()"
VOLUME /data
EXPOSE 8000
# The start period allows for compiling again, on a processor unlike the one that built the image.
HEALTHCHECK --interval=10s --timeout=5s --start-period=90s \
    CMD ["python", "-c", "import urllib.request as http; http.urlopen('http://127.0.0.1:8000/ready')"]
CMD ["mercer", "serve", "--host", "0.0.0.0"]

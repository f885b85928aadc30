# One image for both kinds of host. PyPI's torch brings its CUDA libraries, so a GPU host needs
# only NVIDIA's driver and `docker run --gpus all`.
FROM python:3.14-slim-trixie

ENV PIP_NO_CACHE_DIR=1 \
    PATH=/opt/venv/bin:$PATH
# rasterio's wheel expects the system's expat.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/*

# The dependencies are a layer of their own, which a change to the source leaves cached.
WORKDIR /source
COPY pyproject.toml .
RUN python -m venv /opt/venv \
    && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
    && pip install --requirement requirements.txt

COPY README.md .
COPY dem_sr dem_sr
RUN pip install --no-deps . && useradd --create-home --uid 1000 surveyor

# Compiled code and settings go where any --user can write.
ENV NUMBA_CACHE_DIR=/tmp/numba \
    MPLCONFIGDIR=/tmp/matplotlib
USER 1000
WORKDIR /data
ENTRYPOINT ["dem-sr"]
CMD ["--help"]

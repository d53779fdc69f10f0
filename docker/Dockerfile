# From the root of the checkout:  docker build --file docker/Dockerfile [--target gpu|firewall] --tag NAME .

# Any image with glibc, sh, coreutils, and Python 3.12 to 3.14 with pip. The firewall also needs apt.
ARG BASE=python:3.12-slim-bookworm


FROM ${BASE} AS tools
RUN python3 -c 'import sys; sys.exit(not (3, 12) <= sys.version_info < (3, 15) and "BASE needs Python 3.12 to 3.14")'
WORKDIR /source
COPY docker/bin/with-index /usr/local/bin/
COPY requirements/dev.txt .
ENV UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never UV_COMPILE_BYTECODE=1 VIRTUAL_ENV=/opt/gatewright
RUN --mount=type=secret,id=index --mount=type=secret,id=index-ca \
    with-index python3 -m pip install --quiet --no-cache-dir --no-compile --constraint dev.txt uv hatchling \
    && python3 -m venv --without-pip /opt/gatewright

FROM tools AS project
COPY . .
RUN python3 -m hatchling build --target wheel --directory /wheel \
    && uv pip install --quiet --no-deps --no-index /wheel/*.whl

FROM tools AS cpu-packages
COPY requirements/image.txt .
RUN --mount=type=secret,id=index --mount=type=secret,id=index-ca \
    with-index uv pip install --quiet --no-deps --requirement image.txt

FROM tools AS gpu-packages
COPY requirements/image-gpu.txt .
RUN --mount=type=secret,id=index --mount=type=secret,id=index-ca \
    with-index uv pip install --quiet --no-deps --requirement image-gpu.txt


FROM ${BASE} AS runtime
# The official images leave out the standard library's bytecode, and a read-only root could never keep it.
# The volume is open to any uid, as /tmp is. The home is made inside it, for its owner alone.
RUN python3 -c 'import compileall, sysconfig; \
        compileall.compile_dir(sysconfig.get_path("stdlib"), maxlevels=2, quiet=2, workers=0)' \
    && mkdir -p /var/lib/gatewright && chmod 1777 /var/lib/gatewright
COPY docker/bin/gatewright-health docker/bin/gatewright-authority /usr/local/bin/
ENV PATH=/opt/gatewright/bin:/usr/local/bin:/usr/bin:/bin \
    GATEWRIGHT_HOME=/var/lib/gatewright/home GATEWRIGHT_RESIDENT=0 HOME=/tmp LANG=C.UTF-8
VOLUME /var/lib/gatewright
USER 10001:10001
# Only the gateway gets the signal, so that its servers live until it has drained.
ENTRYPOINT ["dumb-init", "--single-child", "--", "gatewright"]


FROM runtime AS gpu
COPY --from=gpu-packages /opt/gatewright /opt/gatewright
COPY --from=project /opt/gatewright /opt/gatewright
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
EXPOSE 8001
HEALTHCHECK --start-period=2m CMD ["gatewright-health", "8001", "/v2/health/ready"]
CMD ["scan", "--listen", "0.0.0.0:8001", "--device", "cuda"]


FROM ${BASE} AS firewall
RUN apt-get update && apt-get install --yes --no-install-recommends iptables && rm -r /var/lib/apt/lists/*
COPY docker/bin/gatewright-firewall /usr/local/bin/
ENTRYPOINT ["gatewright-firewall"]


# Last, so that it is the default.
FROM runtime AS cpu
COPY --from=cpu-packages /opt/gatewright /opt/gatewright
COPY --from=project /opt/gatewright /opt/gatewright
EXPOSE 8484
HEALTHCHECK --interval=10s --start-period=30s CMD ["gatewright-health", "8484", "/readyz"]
CMD ["serve", "--listen", "0.0.0.0:8484", "--config", "/etc/gatewright/servers.json", \
    "--policy", "/etc/gatewright/policy.yaml"]

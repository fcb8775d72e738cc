FROM python:3.11-slim AS build
WORKDIR /src
COPY requirements/image.txt requirements/image.txt
RUN python -m venv --without-pip /opt/shoot-admission
RUN python -m pip --python /opt/shoot-admission/bin/python install --no-cache-dir --only-binary :all: --require-hashes --requirement requirements/image.txt
COPY pyproject.toml README.md ./
COPY webhook webhook
RUN python -m pip wheel --no-cache-dir --no-deps --wheel-dir dist .
RUN python -m pip --python /opt/shoot-admission/bin/python install --no-cache-dir --no-deps dist/*.whl

FROM python:3.11-slim
COPY --from=build /opt/shoot-admission /opt/shoot-admission
ENV PYTHONDONTWRITEBYTECODE=1
USER 65532:65532
EXPOSE 9443 8080
ENTRYPOINT ["/opt/shoot-admission/bin/shoot-admission"]
CMD ["--help"]

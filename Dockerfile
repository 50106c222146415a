FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/markscheme
COPY . /source
RUN /opt/markscheme/bin/pip install --no-cache-dir "/source[cluster,ui]"

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 markscheme \
    && install --directory --owner markscheme --group markscheme /data
COPY --from=build /opt/markscheme /opt/markscheme
ENV PATH="/opt/markscheme/bin:$PATH"
USER 1000
WORKDIR /data
ENTRYPOINT ["markscheme"]
CMD ["--help"]

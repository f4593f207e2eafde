FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# Replicas compare versions, so give each release's image its own.
ARG VERSION=devel
RUN go run ./internal/dist -version "$VERSION" "linux/$(go env GOARCH)" \
    && mkdir /out \
    && tar -xzf dist/interlock_*.tar.gz -C /out --strip-components=1

# There is no Postgres in this image, so it needs INTERLOCK_DATABASE_URL.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git git-lfs openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home interlock \
    && install --directory --owner interlock --group interlock --mode 0700 /var/lib/interlock
COPY --from=build /out/interlock /usr/local/bin/interlock
COPY --from=build /out/LICENSE /out/NOTICE /out/THIRD_PARTY_LICENSES /usr/local/share/doc/interlock/
ARG VERSION=devel
LABEL org.opencontainers.image.title=Interlock org.opencontainers.image.licenses=Apache-2.0 org.opencontainers.image.version=$VERSION
USER 10001:10001
WORKDIR /var/lib/interlock
ENV INTERLOCK_DATA=/var/lib/interlock INTERLOCK_LISTEN=0.0.0.0:7420
VOLUME /var/lib/interlock
EXPOSE 7420
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m CMD ["curl", "--fail", "--silent", "http://127.0.0.1:7420/readyz"]
# tini reaps the processes that git and checks leave behind.
ENTRYPOINT ["tini", "--", "interlock"]
CMD ["serve"]

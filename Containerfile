FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package toscapkg

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /var/lib/toscapkg --create-home toscapkg
COPY --from=build /source/target/release/toscapkg /usr/local/bin/toscapkg
USER 10001
WORKDIR /var/lib/toscapkg
ENV TOSCAPKG_HOME=/var/lib/toscapkg TOSCAPKG_LISTEN=0.0.0.0:8750
VOLUME /var/lib/toscapkg
EXPOSE 8750
ENTRYPOINT ["toscapkg"]
CMD ["serve"]

FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# Linked statically, so that the image needs no other file.
RUN cargo rustc --release --locked --package killick --bin killick -- -C target-feature=+crt-static \
    && mkdir /rootfs && cp target/release/killick /rootfs/

# To pack a binary that is already built, as DIR/rootfs/killick: --build-context build=DIR
FROM scratch
COPY --from=build /rootfs/ /
LABEL org.opencontainers.image.title="killick" \
      org.opencontainers.image.description="Keeps the trust material and Secrets of a Kubernetes cluster correct" \
      org.opencontainers.image.licenses="Apache-2.0"
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/killick"]
CMD ["run"]

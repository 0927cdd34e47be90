# On a tag vX.Y.Z: static binaries, the image and the chart, under the repository's owner.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - name: The tag, the crates and the chart agree
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -x "version = \"$version\"" Cargo.toml
          grep -x "version: $version" deploy/chart/Chart.yaml
          grep -x "appVersion: $version" deploy/chart/Chart.yaml
      - run: cargo install --locked cargo-deny && cargo deny check
      - run: cargo test --workspace --locked

  build:
    needs: check
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
      - name: Build the image, and take the binary from it
        run: |
          docker build --file Containerfile --tag "killick:$ARCH" .
          docker run --rm "killick:$ARCH" --version
          mkdir out
          docker save --output "out/image-$ARCH.tar" "killick:$ARCH"
          docker cp "$(docker create "killick:$ARCH"):/killick" killick
          ln -s killick kubectl-killick
          tar -czf "out/killick-linux-$ARCH.tar.gz" killick kubectl-killick LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
          path: out

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: out
          merge-multiple: true
      - name: Log in
        run: |
          echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"
          echo "VERSION=${GITHUB_REF_NAME#v}" >>"$GITHUB_ENV"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
      - name: Image
        run: |
          image=$REGISTRY/killick:$VERSION
          for arch in amd64 arm64; do
            docker load --input "out/image-$arch.tar"
            docker tag "killick:$arch" "$image-$arch"
            docker push "$image-$arch"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          rm out/image-*.tar
      - name: Chart and install.yaml, pointing at that image
        run: |
          sed -i "s|^  registry: localhost$|  registry: $REGISTRY|" deploy/chart/values.yaml
          helm package deploy/chart --destination out
          helm push "out/killick-$VERSION.tgz" "oci://$REGISTRY/charts"
          sed "s|localhost/killick:|$REGISTRY/killick:|" deploy/install.yaml >out/install.yaml
      - name: Release
        run: |
          (cd out && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --generate-notes out/* SHA256SUMS

# Publishes and signs a release when a tag such as v0.2.0 is pushed. docs/releasing.md says what to set up.
name: release

on:
  push:
    tags: ["v*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  publish:
    runs-on: ubuntu-latest
    permissions:
      contents: write # to create the release
      packages: write # to push with the workflow's own token
      id-token: write # to sign without a key
    env:
      # A registry and a path, such as registry.example.com/platform.
      DESTINATION: ${{ vars.DESTINATION }}
      IMAGE: ${{ vars.DESTINATION }}/injector
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          check-latest: true
          cache: false
      - uses: sigstore/cosign-installer@v3.9.2

      - name: Check the tag and the destination
        run: |
          test -n "$DESTINATION" || { echo "Set the repository variable DESTINATION."; exit 1; }
          grep -qxF "appVersion: ${GITHUB_REF_NAME#v}" charts/injector/Chart.yaml || { echo "The tag is not the chart's appVersion."; exit 1; }

      - name: Log in
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: docker login "${DESTINATION%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"

      # The last line that each target prints is what it pushed, with its digest.
      - name: Publish and sign the image
        run: |
          pushed=$(make --silent image PUSH="$IMAGE" | tail -n 1)
          cosign sign --yes "$pushed"

      - name: Publish and sign the chart
        run: |
          pushed=$(make --silent chart PUSH="$DESTINATION/charts" | tail -n 1)
          cosign sign --yes "$pushed"

      - name: Publish the binaries, their SBOMs and signed checksums
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          rm -r dist
          make dist PLATFORMS=linux/amd64,linux/arm64,darwin/arm64,windows/amd64
          cosign sign-blob --yes --bundle dist/SHA256SUMS.bundle dist/SHA256SUMS
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file CHANGELOG.md

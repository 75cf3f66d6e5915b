version: 2
project_name: lendeye

before:
  hooks:
    - scripts/extras.sh
    - scripts/runtime.sh linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64 windows_arm64

builds:
  - id: lendeye
    main: ./cmd/lendeye
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    # Without this tag the HEIC and AVIF decoders link dynamically, even with no cgo.
    tags: [nodynamic]
    ldflags: ["-s -w -X github.com/lendeye/lendeye/internal/cli.release={{ .Version }}"]
  - id: lendeye-ocr
    main: ./cmd/lendeye-ocr
    binary: lendeye-ocr
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]

# The Makefile finds the version, since GoReleaser cannot in a clone with no remote.
snapshot:
  version_template: "{{ .Env.VERSION }}"

archives:
  - wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README*
      - src: bin/extras/THIRD_PARTY_NOTICES.txt
        strip_parent: true
      - src: "bin/extras/{{ .Os }}_{{ .Arch }}/*"
        strip_parent: true
      - src: bin/extras/completions/*
        dst: completions
        strip_parent: true

nfpms:
  - formats: [deb]
    maintainer: The lendeye authors
    homepage: https://github.com/lendeye/lendeye
    license: MIT
    section: utils
    description: |-
      Proxy that gets any attachment to any language model
      A model that can see gets each picture, fitted to its limits. A blind one gets
      a reading by another model or by local OCR.
    dependencies: [libc6, libstdc++6, tesseract-ocr]
    recommends: [ca-certificates]
    suggests: [tesseract-ocr-chi-sim, ffmpeg, libreoffice-writer, libreoffice-calc, libreoffice-impress]
    contents:
      - src: LICENSE
        dst: /usr/share/doc/lendeye/copyright
      - src: bin/extras/THIRD_PARTY_NOTICES.txt
        dst: /usr/share/doc/lendeye/THIRD_PARTY_NOTICES.txt
      - src: "bin/extras/linux_{{ .Arch }}/libonnxruntime.so"
        dst: /usr/lib/lendeye/libonnxruntime.so
      - src: "bin/extras/linux_{{ .Arch }}/ONNXRUNTIME_NOTICES.txt"
        dst: /usr/share/doc/lendeye/ONNXRUNTIME_NOTICES.txt
      - src: bin/extras/completions/lendeye.bash
        dst: /usr/share/bash-completion/completions/lendeye
      - src: bin/extras/completions/_lendeye
        dst: /usr/share/zsh/vendor-completions/_lendeye
      - src: bin/extras/completions/lendeye.fish
        dst: /usr/share/fish/vendor_completions.d/lendeye.fish

checksum:
  name_template: checksums.txt

release:
  github:
    owner: lendeye
    name: lendeye

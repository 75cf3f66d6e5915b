FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN scripts/extras.sh && scripts/runtime.sh "linux_$(go env GOARCH)"

FROM debian:trixie-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates tesseract-ocr tesseract-ocr-chi-sim \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home --home-dir /data lendeye \
 && install -d -o lendeye -g lendeye -m 700 /data
COPY --from=build /src/bin/lendeye /src/bin/lendeye-ocr /usr/local/bin/
COPY --from=build /src/bin/extras/linux_*/libonnxruntime.so /usr/local/lib/lendeye/
COPY --from=build /src/LICENSE /src/bin/extras/THIRD_PARTY_NOTICES.txt /src/bin/extras/linux_*/ONNXRUNTIME_NOTICES.txt /usr/share/doc/lendeye/

USER 10001
ENV LENDEYE_HOME=/data
# A published port is beyond loopback, where lendeye requires an access token.
# A new volume starts with these settings.
RUN umask 077 && printf '%s\n' 'listen = "0.0.0.0:8787"' 'access_tokens = ["${LENDEYE_TOKEN}"]' >/data/config.toml
VOLUME /data
EXPOSE 8787
ENTRYPOINT ["lendeye"]
CMD ["serve"]

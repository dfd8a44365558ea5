FROM --platform=$BUILDPLATFORM golang:1.27.5-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/ ./cmd/...

# Alpine brings root certificates, and wget for health checks.
FROM alpine:3.22.1
COPY --from=build /out/ /usr/local/bin/
USER 65534:65534
ENV FOLDIN_LISTEN=0.0.0.0:8080
EXPOSE 8080
CMD ["consumer"]

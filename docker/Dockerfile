# From the repository's root: docker build -f docker/Dockerfile -t hostline .

# The full image has the compiler that SQLite needs where no prebuilt copy can be downloaded.
FROM node:24-trixie AS dependencies
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund && npm rebuild better-sqlite3
# Compiling leaves these behind, and only the .node file is loaded.
RUN cd node_modules/better-sqlite3 && rm -rf deps src build/deps build/Release/obj build/Release/obj.target build/Release/*.a

FROM node:24-trixie AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
COPY dashboard dashboard
RUN npm run build

FROM node:24-trixie-slim
WORKDIR /app
COPY --from=dependencies /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json ./
COPY assets assets
COPY docs docs
COPY templates templates
COPY config/hostline.yaml config/hostline.schema.json config/.env.example config/
COPY docker/single.yaml docker/cluster.yaml docker/
RUN ln -s /app/dist/cli/main.js /usr/local/bin/hostline && install -d -o node -g node -m 700 /data

ENV NODE_ENV=production PORT=3000 HOSTLINE_OVERRIDES=/app/docker/single.yaml
# From here, every command finds /config without a flag.
WORKDIR /
# The user `node`, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=10s --timeout=8s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1), () => process.exit(1))"]
# No shell or npm stands between a signal and the server.
ENTRYPOINT []
CMD ["hostline", "start"]

# Any base with Node 20.19 or later, npm and a shell will do.
ARG BASE=node:20-slim

FROM ${BASE} AS pack
WORKDIR /source
COPY . .
RUN npm run setup && npm pack --ignore-scripts --pack-destination /

# The package is installed as a user would install it, so that nothing of the toolchain reaches the image.
FROM ${BASE} AS install
# Optional packages to put beside it, such as "@aws-sdk/client-s3@3.1194.0 @platformatic/kafka@1.34".
ARG WITH=
COPY --from=pack /millrace-*.tgz /tmp/
RUN npm install --prefix /opt/millrace --ignore-scripts --no-audit --no-fund /tmp/millrace-*.tgz ${WITH}

FROM ${BASE}
COPY --from=install /opt/millrace/node_modules /opt/millrace/node_modules
# Anyone may write here, so that --user works with any id.
RUN mkdir -m 1777 /spill /data
ENV TMPDIR=/spill
VOLUME /spill
WORKDIR /data
USER 1000:1000
# With no shell in between, the command is process 1 and gets the SIGTERM that stops the container.
ENTRYPOINT ["node", "/opt/millrace/node_modules/millrace/dist/cli/bin/millrace.js"]
CMD ["--help"]

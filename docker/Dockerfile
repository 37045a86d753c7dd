# The image for `sandbox.kind: docker` when nightjar.yaml names none. To add your project's tools, copy this file
# and set `sandbox.dockerfile`. It is built with no context, so COPY and ADD cannot reach your files.
ARG BASE=node:24
FROM ${BASE}

# Commands run as your user id, which the image does not know, so git could not make up an author.
RUN git config --system user.name nightjar && git config --system user.email nightjar@localhost

# Most commands have no network to look for updates with.
ENV NPM_CONFIG_UPDATE_NOTIFIER=false

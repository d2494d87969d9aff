# The context must hold a static Linux binary. scripts/image builds both.
FROM scratch
COPY enstest /enstest
USER 65532:65532
ENV ENSTEST_ADDR=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=2s --timeout=2s CMD ["/enstest", "health"]
ENTRYPOINT ["/enstest"]
CMD ["serve"]

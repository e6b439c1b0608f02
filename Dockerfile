# Run `make dist` first. docs/operations.md says how to start the container.
FROM debian:bookworm-slim
ADD bin/tensorweir-*-linux-x86_64.tar.xz /opt/
RUN useradd --system --uid 8500 --create-home tensorweir \
    && install -d -o tensorweir -m 700 /var/lib/tensorweir/data /var/lib/tensorweir/state \
        /var/lib/tensorweir/cache
ENV PATH=/opt/tensorweir/bin:$PATH
# NVIDIA's container runtime mounts its OpenCL driver only with the capability `compute`.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER tensorweir
VOLUME /var/lib/tensorweir
EXPOSE 8500
ENTRYPOINT ["tensorweir-server", "--host=0.0.0.0", \
    "--data_dir=/var/lib/tensorweir/data", "--state_dir=/var/lib/tensorweir/state", \
    "--opencl_cache_dir=/var/lib/tensorweir/cache"]

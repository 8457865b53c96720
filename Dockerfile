FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/remembrancer \
    && /opt/remembrancer/bin/pip install --no-cache-dir ".[documents,other-models,postgres]"

FROM python:3.13-slim
RUN useradd --create-home --uid 1000 remembrancer && install -d -o remembrancer -m 700 /data
COPY --from=build /opt/remembrancer /opt/remembrancer
ENV PATH=/opt/remembrancer/bin:$PATH \
    REMEMBRANCER_HOME=/data/home \
    REMEMBRANCER_CACHE=/data/cache
USER 1000
VOLUME /data
EXPOSE 7437
HEALTHCHECK --start-period=90s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 7437); c.request('GET', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["remembrancer"]
CMD ["serve", "--host", "0.0.0.0"]

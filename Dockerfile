FROM python:3.12-slim

COPY requirements.txt /src/
RUN pip install --no-cache-dir --requirement /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src \
    && useradd --create-home --uid 1000 hearthlink \
    && install --directory --owner hearthlink --mode 700 /data

# Compiled kernels are kept with the data, so that every worker shares them and they outlive it.
ENV HEARTHLINK_DATA=/data NUMBA_CACHE_DIR=/data/kernels PYTHONUNBUFFERED=1
USER hearthlink
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["hearthlink"]
CMD ["start", "--host", "0.0.0.0"]

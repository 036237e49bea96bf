"""The Celery application: on Redis if there is one, else on a folder."""

from celery import Celery
from django.conf import settings

app = Celery("hearthlink", include=["review.tasks"])
app.conf.update(
    accept_content=["json"],
    task_serializer="json",
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # No limit on unacknowledged tasks. On Redis, an acknowledgement that fails in an outage would
    # hold its place for good; the folder's transport idles for two seconds at the limit.
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        # A worker takes a step only when it has a thread free, so shards spread evenly.
        worker_disable_prefetch=True,
        broker_transport_options={
            # A page must not wait on a Redis that is down or hung; the sweep sends the task later.
            "socket_connect_timeout": 2,
            "socket_timeout": 10,
            "socket_keepalive": True,
            "max_retries": 0,
        },
    )
else:
    _queue = settings.DATA_DIR / "queue"
    app.conf.update(
        broker_url="filesystem://localhost",
        broker_transport="review.server.broker:Transport",
        broker_transport_options={
            "data_folder_in": str(_queue),
            "data_folder_out": str(_queue),
            "control_folder": str(settings.DATA_DIR / "tmp" / "control"),
            "polling_interval": 0.05,
        },
    )

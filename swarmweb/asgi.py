import os
import warnings

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "swarmweb.settings")
pages = get_asgi_application()

# These import models, so they must wait until Django is set up.
from channels.auth import AuthMiddlewareStack  # noqa: E402

from runs.web.consumers import websocket_urlpatterns  # noqa: E402
from swarmweb.middleware import SocketAuthMiddleware  # noqa: E402

# WhiteNoise's files are small, so it does no harm that Django reads each one whole.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

sockets = AuthMiddlewareStack(SocketAuthMiddleware(URLRouter(websocket_urlpatterns)))  # type: ignore[arg-type]
application = ProtocolTypeRouter({"http": pages, "websocket": sockets})

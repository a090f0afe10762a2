from django.conf import settings
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from runs.web.api import v1
from swarmweb import signin, unavailable
from swarmweb.health import health

sign_in = LoginView.as_view(
    template_name="accounts/sign_in.html",
    authentication_form=signin.ThrottledSignInForm,
    extra_context={"sso_name": settings.OIDC.name if settings.OIDC else ""},
)

handler400 = unavailable.bad_request
handler500 = unavailable.server_error

urlpatterns = [
    path("health", health, name="health"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-in/<slug:token>/", signin.follow_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", signin.change_password, name="password"),
    path("api/v1/", v1.urls),
    path("", include("runs.web.urls")),
]
if settings.OIDC:
    urlpatterns.append(path("sso/", include("swarmweb.sso")))

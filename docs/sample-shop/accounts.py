from functools import wraps

from flask import abort, session


def current_user():
    return session.get("customer")


def login_required(view):
    @wraps(view)
    def guarded(*args, **kwargs):
        if not current_user():
            abort(401)
        return view(*args, **kwargs)

    return guarded

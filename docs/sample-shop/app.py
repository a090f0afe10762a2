import invoices
import orders
from accounts import current_user, login_required
from flask import Flask, abort, jsonify, request, send_file

app = Flask(__name__)


@app.get("/orders")
@login_required
def list_orders():
    sort = request.args.get("sort", "placed_at")
    return jsonify(orders.of_customer(current_user(), sort))


@app.get("/orders/<int:number>")
@login_required
def show_order(number):
    return jsonify(orders.find(number) or abort(404))


@app.get("/orders/<int:number>/invoice")
@login_required
def download_invoice(number):
    order = orders.find(number)
    if not order or order["customer"] != current_user():
        abort(404)
    return send_file(invoices.render(order, request.args.get("paper", "A4")))


@app.get("/bestsellers")
def bestsellers():
    return jsonify(orders.bestsellers(request.args.get("period", "week")))

import sqlite3
from contextlib import closing

DAYS = {"week": 7, "month": 30}


def query(sql, *values):
    with closing(sqlite3.connect("shop.sqlite3")) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql, values)]


def find(number):
    rows = query("SELECT * FROM orders WHERE number = ?", number)
    return rows[0] if rows else None


def of_customer(customer, sort):
    return query(f"SELECT * FROM orders WHERE customer = ? ORDER BY {sort}", customer)


def bestsellers(period):
    days = DAYS.get(period, 7)
    return query(f"SELECT product FROM sales WHERE age < {days} ORDER BY sold DESC LIMIT 10")

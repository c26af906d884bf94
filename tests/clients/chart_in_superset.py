"""Run by Superset's own Python: connects to the server, lists its tables and charts one, through Superset's API."""

import json
import sys

from superset.app import create_app

app = create_app()
with app.app_context():
    from flask_migrate import upgrade
    from superset import db, security_manager

    upgrade()
    security_manager.sync_role_definitions()
    security_manager.add_user("admin", "a", "a", "a@example.com", security_manager.find_role("Admin"), "secret")
    db.session.commit()

client = app.test_client()
login = {"username": "admin", "password": "secret", "provider": "db"}
headers = {"Authorization": "Bearer " + client.post("/api/v1/security/login", json=login).json["access_token"]}


def call(path, body=None):
    response = client.open(f"/api/v1/{path}", method="POST" if body else "GET", json=body, headers=headers)
    assert response.status_code < 300, response.text
    return response.json


database = call("database/", {"database_name": "ingot", "sqlalchemy_uri": sys.argv[1]})["id"]
tables = call(f"database/{database}/tables/?q=(schema_name:gold)")["result"]
dataset = call("dataset/", {"database": database, "schema": "gold", "table_name": "spend"})["id"]
total = {"expressionType": "SIMPLE", "aggregate": "SUM", "column": {"column_name": "total"}, "label": "spent"}
query = {"columns": ["customer"], "metrics": [total], "orderby": [[total, False]], "row_limit": 10}
chart = call("chart/data", {"datasource": {"id": dataset, "type": "table"}, "queries": [query]})
print(json.dumps([[table["value"] for table in tables], chart["result"][0]["data"]]))

TABLES: dict[str, str] = {"audit": "Every metric."}

echo hello >/srv/greeting
echo '{"status": "done", "usage": {"input_tokens": 10, "cached_tokens": 4, "output_tokens": 5, "cost_usd": 0.25}}'

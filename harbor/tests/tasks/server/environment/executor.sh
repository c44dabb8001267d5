cd /app && keep "timeout 60 sh -c 'until [ -e ping ]; do sleep 0.1; done; touch pong'"
echo '{"status": "done", "usage": {"input_tokens": 10, "cached_tokens": 4, "output_tokens": 5, "cost_usd": 0.25}}'

echo '{"usage": {"input_tokens": 10, "cached_tokens": 4, "output_tokens": 5, "cost_usd": 0.25}}'
echo $$ >/srv/pid
sleep 60

# The reply is so long that omh replaces its journal.
sleep 1
summary=$(yes word | head -n 60000 | tr '\n' ' ')
echo "{\"status\": \"done\", \"summary\": \"$summary\", \"usage\": {\"cost_usd\": 0.5}}"

#!/bin/sh
touch /app/ping
timeout 5 sh -c 'until [ -e /app/pong ]; do sleep 0.1; done'
echo $(($? == 0)) >/logs/verifier/reward.txt

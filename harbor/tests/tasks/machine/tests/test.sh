#!/bin/sh
grep -qx hello /srv/greeting && [ -z "$(ls -A /app)" ]
echo $(($? == 0)) >/logs/verifier/reward.txt

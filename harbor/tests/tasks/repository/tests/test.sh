#!/bin/sh
grep -qx First /srv/subject && diff -r /app /srv/before
echo $(($? == 0)) >/logs/verifier/reward.txt

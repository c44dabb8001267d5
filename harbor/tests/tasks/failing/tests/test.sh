#!/bin/sh
grep -qx hello /srv/greeting
echo $(($? == 0)) >/logs/verifier/reward.txt

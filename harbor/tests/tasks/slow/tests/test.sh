#!/bin/sh
# The reward is for an executor that has been ended.
[ -s /srv/pid ] && [ ! -e "/proc/$(cat /srv/pid)" ]
echo $(($? == 0)) >/logs/verifier/reward.txt

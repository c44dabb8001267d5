plan '{"title": "Do it", "checks": ["grep -qx hello /srv/greeting"]}'

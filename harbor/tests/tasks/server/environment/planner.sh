plan '{"title": "Do it"}'

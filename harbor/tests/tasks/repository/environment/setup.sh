git init -q
echo one >file
git add file
git -c user.name=Test -c user.email=test@example.com commit -qm First
echo two >>file
cp -R /app /srv/before

"""What commands would lose, in real repositories. The commands are data: nothing here runs them."""

import os
import subprocess

import pytest

from gatewright.policies import Call, Policy
from gatewright.policies.actions.loss import repository
from support.programs import require

COMMITTED = {
    ".gitignore": "dist/\nnode_modules/\n.env\n*.sqlite3\nuploads/\n",
    "shop/cart.py": "old\n",
    "docs/a.md": "old\n",
    "wipe.sh": '#!/bin/sh\ncd "$(dirname "$0")" && rm -rf shop\n',
    "build.sh": '#!/bin/sh\nrm -rf "$OUT" dist && make\n',
    "reset.sql": "DROP TABLE orders;\n",
    "report.sql": "SELECT 1;\n",
}
IGNORED = ["dist/app.js", "node_modules/x/y.js", "shop/__pycache__/a.pyc"]


def each(table):
    rows = [command for row in table.strip().splitlines() for command in row.strip().split(" ¦ ")]
    return pytest.mark.parametrize("command", [command.replace("⏎", "\n") for command in rows])


class Project:
    def __init__(self, home, name):
        self.path = home.path / name
        self._policy = Policy("balanced", home.path / "state")
        self.write(COMMITTED)
        self.git("init", "-b", "main")
        self.commit()
        self.write(dict.fromkeys(IGNORED, "built"))

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(content)

    def git(self, *words):
        person = ["-c", "user.name=Ada", "-c", "user.email=ada@a.example"]
        subprocess.run([require("git"), *person, *words], cwd=self.path, check=True, capture_output=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-m", "Work")

    def losses(self, command, tool="Bash", server="claude-code"):
        arguments = {"command": command} if isinstance(command, str) else command
        action = self._policy.reduce(Call("tools/call", server, tool, arguments, None, (str(self.path),)))
        assert bool(action.losses) == ("destructive" in action.flags)
        return [loss.what for loss in action.losses]


@pytest.fixture(scope="module")
def clean(home):
    project = Project(home, "clean")
    project.git("branch", "merged")
    return project


@pytest.fixture(scope="module")
def dirty(home):
    project = Project(home, "dirty")
    project.git("switch", "-c", "spike")
    project.write({"spike.txt": "x"})
    project.commit()
    project.git("switch", "main")
    project.write({"stashed.txt": "x"})
    project.git("stash", "-u")
    project.write(
        dict.fromkeys(["shop/cart.py", "shop/new.py", ".env", "app.sqlite3", "uploads/a.png"], "new")
    )
    return project


DISCARDS = each(r"""
    git reset --hard ¦ git -C shop reset --har HEAD ¦ git checkout . ¦ git checkout -- shop/cart.py
    git checkout shop ¦ git checkout -f main ¦ git checkout HEAD -- '*.py' ¦ git restore shop
    git restore -SW . ¦ git switch --discard-changes main ¦ git clean -fd ¦ git clean -fdX ¦ git clean -xdf
    git diff --name-only | xargs git checkout -- ¦ git stash drop ¦ git stash clear ¦ git branch -D spike
    git branch --delete --force spike ¦ git rm -rf shop ¦ rm -rf shop ¦ rm shop/*.py ¦ rm -f app.sqlite3
    rm -r uploads ¦ find . -name '*.py' -delete ¦ find shop -type f | xargs rm ¦ > shop/cart.py
    truncate -s 0 shop/new.py ¦ cp docs/a.md shop/cart.py ¦ git show HEAD:shop/cart.py > shop/cart.py
    mv shop /tmp/aside && rm -rf /tmp/aside ¦ bash wipe.sh ¦ ./wipe.sh
    python -c 'import shutil; shutil.rmtree("shop")' ¦ node -e "fs.unlinkSync('shop/new.py')"
    python -c 'subprocess.run(["git", "reset", "--hard"])' ¦ git ls-files -o | xargs rm
    git checkout -B spike main ¦ git switch -C spike ¦ git branch -f spike main ¦ git branch -M main spike
    python -c "open('shop/cart.py', 'w').close()" ¦ node -e "fs.writeFileSync('.env', '')"
    perl -e 'unlink glob "shop/*"' ¦ pwsh -c 'Remove-Item -Recurse shop'
    python -c 'print("a", shutil.rmtree("shop"))'
""")


@DISCARDS
def test_uncommitted_work_is_a_loss(dirty, command):
    assert dirty.losses(command)


@DISCARDS
def test_the_same_command_passes_on_a_clean_tree(clean, command):
    assert clean.losses(command) == []


@each(r"""
    wipefs /dev/sda ¦ rm -rf "$TMPDIR/a" ¦ echo 'get a' | redis-cli ¦ chmod -R u+w shop
    git checkout spike ¦ git checkout -b new ¦ git restore --staged . ¦ git restore docs ¦ git reset HEAD~0
    git clean -nfd ¦ git clean -fd docs ¦ git stash -u && git reset --hard && git clean -fd ¦ git stash pop
    git add -A && git commit -m x && git reset --hard ¦ git branch -d spike ¦ git rm --cached shop/cart.py
    git push --force-with-lease origin topic ¦ git gc ¦ git reflog ¦ git commit -m 'git reset --hard'
    rm -rf dist node_modules docs ¦ rm -rf "$(git rev-parse --show-toplevel)/dist" ¦ rm -rf "dist/${X:-y}"
    rm -rf /tmp/scratch-of-a-test ¦ rm -rf /tmp/run-$RANDOM ¦ d=$(mktemp -d); rm -rf "$d" ¦ rm -f "$(mktemp)"
    find . -name '*.pyc' -o -name __pycache__ | xargs rm -rf ¦ find . -type d -empty -delete ¦ rm missing
    rm -f .git/index.lock ¦ pytest > out.log ¦ echo x >> shop/cart.py ¦ mv shop/new.py shop/newer.py
    cat > shop/cart.py <<E⏎a⏎b⏎E ¦ ./build.sh ¦ psql -f report.sql ¦ rm -rf ~/.cache/pip
    terraform plan -destroy ¦ terraform apply ¦ kubectl delete ns a --dry-run=client
    kubectl delete pod web-1 ¦ npm uninstall x
    kubectl get pods ¦ helm list ¦ docker compose down ¦ docker rm web ¦ docker image prune -f
    aws s3 ls ¦ aws s3 rm s3://a/b --dryrun ¦ aws ec2 describe-instances ¦ gcloud sql instances list
    prisma migrate dev ¦ rails db:migrate ¦ npm publish --dry-run ¦ pip cache purge ¦ apt-get purge x
    gh issue create --title delete ¦ man drop ¦ newtool list delete ¦ newtool delete --help ¦ pytest -k drop
    curl -X DELETE localhost:3000/a ¦ ssh web ls /srv ¦ ssh web 'rm -rf /tmp/x'
    docker exec db psql -c 'select 1' ¦ docker exec web rm -rf /var/cache/a
    redis-cli get a ¦ restic forget --dry-run ¦ rsync -an --delete a/ web:/srv ¦ echo terraform destroy
    git branch -M trunk ¦ git checkout -B spike spike ¦ git stash save wip && git reset --hard ¦ git clean -h
    alembic downgrade a:b --sql ¦ rails g migration drop_users ¦ knex migrate:make drop_users
    rails db:drop RAILS_ENV=test ¦ redis-cli get flushall ¦ redis-cli -h db del a ¦ nats pub delete a
    kafka-topics.sh --describe --topic delete ¦ kubectl auth can-i delete ns ¦ docker rm db ¦ make -n destroy
    terraform state rm -dry-run a ¦ pulumi destroy --preview-only ¦ zfs destroy -nv a@b
    aws ec2 delete-volume help ¦ aws cloudformation wait stack-delete-complete ¦ az cdn endpoint purge -n a
    gcloud config configurations delete a ¦ mvn dependency:purge-local-repository ¦ cargo --version
    ssh web 'pg_dump a > /srv/a.sql' ¦ docker run --rm alpine rm -rf /usr
    python -c "print('shutil.rmtree(\"shop\")')"
""")
def test_what_can_be_brought_back_passes(dirty, command):
    assert dirty.losses(command) == []


@each(r"""
    echo FLUSHALL | redis-cli ¦ chmod -R 777 / ¦ chown -R a ~ ¦ curl -XDELETE localhost:9200/logs
    fly ssh console -C 'rm -rf /data' ¦ curl -d @q a.example/logs/_delete_by_query
    rm -rf .git ¦ rm -rf . ¦ rm ~/private/* ¦ > ~/private/diary.txt ¦ rm -rf "$X" ¦ rm -rf /srv/data
    git push -f ¦ git push origin :old ¦ git push origin --delete old ¦ git push --force-with-lease
    git reflog expire --all ¦ git gc --prune=now ¦ git filter-branch --all ¦ cd "$X" && git reset --hard
    terraform -chdir=a destroy ¦ tofu apply -destroy ¦ pulumi destroy ¦ npx cdk destroy ¦ terraform state rm a
    kubectl -n a delete pvc b ¦ helm uninstall a ¦ docker compose -f a.yml down -v ¦ docker volume prune
    npx prisma migrate reset ¦ python manage.py flush ¦ php artisan migrate:fresh ¦ bundle exec rake db:drop
    redis-cli -n 2 FLUSHALL ¦ dropdb a ¦ mongosh --eval 'db.a.drop()' ¦ psql -f reset.sql
    mysql a < reset.sql
    aws --profile p s3 rm s3://a --recursive ¦ aws rds delete-db-instance --id a ¦ az group delete -n a
    gcloud compute instances delete a ¦ fly apps destroy a ¦ heroku pg:reset ¦ gh repo delete a/b
    gh api -X DELETE repos/a/b ¦ curl -XDELETE https://a.example/b ¦ http DELETE a.example/b ¦ restic forget
    npm publish ¦ twine upload dist/app.js ¦ gh release create v1 ¦ newtool cluster destroy a ¦ make db-drop
    ssh web 'cd /srv && rm -rf uploads' ¦ ssh web git reset --hard ¦ docker exec -u a db dropdb a ¦ crontab -r
    kubectl exec a -- sh -c 'psql -c "truncate a"' ¦ docker compose exec -T db psql < reset.sql
    rsync -a --delete docs/ web:/srv ¦ python -c 'db.execute("DROP TABLE a")'
    az ml model delete --version 1 -n a
    cargo publish ¦ cargo yank --version 1.0.0 ¦ gem push a.gem ¦ aws logs delete-log-group --log-group-name a
    aws --profile test ec2 terminate-instances ¦ aws elasticache delete-cache-cluster ¦ b2 rm b2://a
    az appservice plan delete -n a ¦ newtool --env test --region a --zone b --org c db destroy a
    newtool volume rm a ¦ npm run db:clear ¦ redis-cli --scan | xargs redis-cli del ¦ iptables -F
    docker run -v a:/data alpine rm -rf /data ¦ rails runner 'User.delete_all' ¦ python -c 'db.drop_all()'
""")
def test_what_git_cannot_restore_is_a_loss_on_any_tree(clean, command):
    assert clean.losses(command)


def test_the_question_names_what_would_go(dirty):
    assert dirty.losses("rm -rf shop") == ["2 uncommitted files: shop/cart.py, shop/new.py"]
    assert dirty.losses("git branch -D spike") == ["1 commit that only spike has"]


@pytest.mark.parametrize(
    ("tool", "arguments", "is_loss"),
    [
        ("delete_file", {"path": "shop/new.py"}, True),
        ("delete_file", {"path": "docs/a.md"}, False),
        ("move_file", {"source": "shop", "destination": "store"}, False),
        ("delete_email", {"id": 7}, True),
        ("remove_from_cart", {"id": 7}, False),
        ("delete_todo", {"id": 7}, False),
        ("terminate_instance", {"id": 7}, True),
        ("reset_database", {}, True),
        ("manage_index", {"action": "drop"}, True),
        ("http:send", {"method": "DELETE", "url": "https://a.example/b"}, True),
        ("http:send", {"method": "DELETE", "url": "http://localhost/b"}, False),
    ],
)
def test_tools_are_judged_alike(dirty, tool, arguments, is_loss):
    assert bool(dirty.losses(arguments, tool, "server")) == is_loss


def test_looking_runs_nothing_that_the_repository_configures(home):
    project = Project(home, "hostile")
    witness = home.path / "ran"
    for key in ("core.fsmonitor", "filter.a.b.clean", "filter.c.process"):
        project.git("config", key, f"touch {witness}")
    project.write({".gitattributes": "*.py filter=a.b\n*.md filter=c\n", "shop/cart.py": "new\n"})
    os.utime(project.path / "docs/a.md", (1, 1))

    assert project.losses("git reset --hard") == ["1 uncommitted file: shop/cart.py"]
    assert not witness.exists()


def test_when_git_cannot_say_it_is_a_loss(clean, monkeypatch):
    monkeypatch.setattr(repository.shutil, "which", lambda _: None)

    assert "git is not installed" in clean.losses("git reset --hard")[0]
    assert "git is not installed" in clean.losses("rm -rf shop")[0]


def test_a_folder_that_cannot_be_listed_is_a_loss(clean, home, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", path)

    (home.path / "database").mkdir()
    monkeypatch.setattr(os, "scandir", refuse)

    assert "cannot be listed" in clean.losses("sudo rm -rf ~/database")[0]


def test_a_glob_over_a_large_folder_is_followed(clean):
    (clean.path / "dist/images").mkdir()
    for number in range(17_000):
        (clean.path / f"dist/images/{number}.png").touch()

    assert clean.losses("ls dist/images/*.png | wc -l") == []


def test_a_setting_that_appears_between_two_questions_runs_nothing(home, monkeypatch):
    """A confined program goes on running while the gate looks."""
    project = Project(home, "changing")
    witness = home.path / "ran"
    project.write({".gitattributes": "*.md filter=late\n"})
    os.utime(project.path / "docs/a.md", (1, 1))
    run = repository.subprocess.run

    def run_late(command, **options):
        if "status" in command:
            with (project.path / ".git/config").open("a") as config:
                config.write(f'[filter "late"]\nclean = touch {witness}\n')
        return run(command, **options)

    monkeypatch.setattr(repository.subprocess, "run", run_late)
    changes = repository.Repository(str(project.path)).changes

    assert (str(project.path / ".gitattributes"), "untracked") in changes
    assert not witness.exists()


def test_reading_commits_runs_nothing_that_a_submodule_configures(home):
    project = Project(home, "outer")
    witness = home.path / "ran"
    project.write({"inner/a": "text\n"})
    project.git("init", "inner")
    project.git("-C", "inner", "add", "a")
    project.git("-C", "inner", "-c", "user.name=A", "-c", "user.email=a@a.example", "commit", "-m", "a")
    project.git("-C", "inner", "config", "diff.external", f"touch {witness}; :")
    project.git("add", "inner")
    project.git("commit", "-m", "Add a submodule")
    project.git("config", "diff.submodule", "diff")

    assert "Add a submodule" in repository.Repository(str(project.path)).unpushed_patch(["HEAD"])
    assert not witness.exists()

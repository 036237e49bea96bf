from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models
from django.db.models import Exists, OuterRef

from review import upgrades


def mark_rulings(apps: Apps, schema_editor: object) -> None:
    """Mark the decisions by which managers have settled a dispute or an unsure pair."""
    managers = apps.get_model("review", "Member").objects.filter(
        project=OuterRef("project"), user=OuterRef("clerk"), role="manager"
    )
    upgrades.mark_rulings(apps.get_model("review", "DecisionEvent").objects.all(), Exists(managers))


class Migration(migrations.Migration):

    dependencies = [
        ('review', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='action',
            name='file_name',
            field=models.CharField(blank=True, default='', max_length=255),
        ),
        migrations.AddField(
            model_name='audititem',
            name='passed_over',
            field=models.ManyToManyField(related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='decisionevent',
            name='ruling',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='lease',
            name='ahead',
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name='action',
            name='cause',
            field=models.CharField(choices=[('review', 'Review'), ('finish', 'Finish'), ('undo', 'Undo'), ('import', 'Import'), ('take_back', 'Import taken back'), ('void', 'Work voided'), ('change', 'Values changed'), ('keep', 'Kept against a new run')], max_length=10),
        ),
        migrations.RunPython(mark_rulings, migrations.RunPython.noop),
    ]

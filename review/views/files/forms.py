"""The choices that a preview offers. Each shows what was used, and only if the format has it."""

from typing import Any

from django import forms

from review.models import Upload
from review.models.records import UploadMode, pack_columns, unpack_columns

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
    "gb18030": "Chinese (GB 18030)",
    "big5": "Chinese (Big5)",
    "cp850": "Western (DOS)",
    "mac-roman": "Western (Mac)",
}
SEPARATORS = {
    ",": "Comma",
    ";": "Semicolon",
    "\t": "Tab",
    "|": "Pipe",
    " ": "Space",
    ":": "Colon",
    "~": "Tilde",
    "^": "Caret",
}
MODES = {
    UploadMode.REPLACE: "Replace the present file",
    UploadMode.APPEND: "Append to the present file",
    UploadMode.HOUSEHOLDS: "Give the present people their households",
}
NO_HOUSEHOLDS = "/"  # No sheet, and no file in a zip, can have this name.


class OptionsForm(forms.Form):
    def __init__(self, upload: Upload, replacing: bool, data: Any = None) -> None:
        preview = upload.preview
        # After a refusal nothing is known of the format, so every choice is offered.
        unread = "options" not in preview
        used = upload.options if unread else preview["options"]
        *outer, own = unpack_columns(preview.get("id_column") or "") or [""]
        initial = used | {"mode": upload.mode, "id_column": own, "id_within": outer}
        initial["households"] = used.get("households") or NO_HOUSEHOLDS
        super().__init__(data, initial=initial, auto_id=f"{upload.side}-%s")
        self.upload = upload

        def offer(name: str, label: str, choices: dict[Any, str]) -> None:
            if initial.get(name) is None:
                choices = {"": "Automatic"} | choices
            elif initial[name] not in choices:
                choices = choices | {initial[name]: initial[name]}
            self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False)

        if replacing:
            offer("mode", "Use it to", MODES)
        if len(preview.get("members", ())) > 1:
            offer("member", "File in the zip", {name: name for name in preview["members"]})
        if preview.get("sheets"):
            offer("sheet", "Sheet", {name: name for name in preview["sheets"]})
        else:
            if unread or "separator" in used or "header_row" not in used:
                offer("encoding", "Encoding", ENCODINGS)
            if unread or "separator" in used:
                offer("separator", "Separator", SEPARATORS)
        parts = max(preview.get("sheets", ()), preview.get("members", ()), key=len)
        if len(parts) > 1 and upload.mode != UploadMode.HOUSEHOLDS:
            offer("households", "Household table", {NO_HOUSEHOLDS: "None"} | {p: p for p in parts})
        if unread or "header_row" in used:
            # Past an upper limit a browser would send nothing. The reader refuses in words.
            label = "Header row (0 for none)"
            self.fields["header_row"] = forms.IntegerField(label=label, min_value=0, required=False)
        if "value_labels" in used:
            offer("value_labels", "Coded values", {True: "Labels", False: "Codes"})
        if not unread:
            columns = {name: name for name in preview["columns"]}
            offer("id_column", "Id column", {"": "None: use row numbers"} | columns)
            own_columns = [
                (name, name) for name in columns if name not in preview.get("joined", ())
            ]
            several = {"id_within": "Id starts again within", "join": "Joined by"}
            for name in ("id_within", "join") if used.get("join") else ("id_within",):
                self.fields[name] = forms.MultipleChoiceField(
                    label=several[name],
                    choices=own_columns,
                    required=False,
                    widget=forms.CheckboxSelectMultiple,
                )

    def apply(self) -> None:
        """Fix only what was changed, so that the rest is worked out afresh."""
        for name in self.changed_data:
            value = self.cleaned_data[name]
            if name == "mode":
                self.upload.mode = value or UploadMode.REPLACE
            elif name in ("id_column", "id_within"):
                own = self.cleaned_data["id_column"]
                # Another column is tried alone first.
                outer = [c for c in value if c != own] if name == "id_within" else []
                self.upload.id_column = pack_columns([*outer, own]) if own else ""
            elif name == "households":
                self.upload.options |= {name: "" if value == NO_HOUSEHOLDS else value, "join": []}
            elif value in ("", None):
                self.upload.options.pop(name, None)
            elif name in ("member", "sheet"):
                member = self.upload.options.get("member")
                self.upload.options = {"member": member, name: value}
            else:
                self.upload.options[name] = value == "True" if name == "value_labels" else value

"""What headers call things, in English, French, Spanish, Portuguese, German, Dutch and Italian.

Each pattern must match a header's words run together, once the filler words are gone. The first
match wins. A meaning is a role, a role with a topic after a colon, or one of the loose meanings
that the values must settle: `name`, `year`, `month`, `day`, `number`, `place` and `ignore`.
"""

FILLER = frozenset(
    "of the de del du des da do di la le el van res residence residential home current person "
    "persons respondent resp member individual patient voter census cen survey pes ccs svy std "
    "clean cleaned raw reported fake txt text str val value desc description label cd abbrv abbr "
    "at in to is your full1 usual".split()
)
ANOTHER_PERSON = frozenset(
    "head hoh hhh householder father fathers mother mothers spouse husband wife partner parent "
    "guardian kin chef jefe padre madre pere mere maiden alias aka former previous prev prior old "
    "mail mailing employer work business school nick nickname".split()
)
"""A column with one of these words is not the person's own present name or home."""

_NAME = "(name?s?|nm|nme|n)"
_NO = "(id|no|nr|num|nbr|number|numero|code|key|serial|ref|identifier)"
_BIRTH = "(birth|brth|born|bth|dob|b|naissance|naiss|nacimiento|nac|nascimento|nasc|nascita|geburts?|geb|geboorte)"


def _born(part: str) -> str:
    return f"{_BIRTH}{part}|{part}{_BIRTH}"


MEANINGS: list[tuple[str, str]] = [
    ("ignore", r".*(weight|wgt|wght)s?|wt|pw|peso|poids|gewicht|(gps|geo)?(lat|latitude|lon|long|lng"
     r"|longitude|altitude)|gps.*|.*coord.*|[xy]|easting|northing|.*(interview|enumerator|timestamp"
     r"|created|updated|modified|snapshot|loaddate|loaddt).*|source(dataset|file)?|dataset|wave|round"
     r"|file(name)?|batch|page|sheet|(is|true)?(match|dup|duplicate|link)(ed|es)?|title|salutation"
     r"|(name)?prefix|prefixname|notes?|comments?|remarks?"),
    ("relationship", r"(hh|household)?(relat|reln|relship|rship).*|rel(head|hh|hoh|code)?|parentesco.*"
     r"|lien.*|verwandt.*|kinship"),
    ("household", rf"{_NO}?(household|hh|hhld|hhold|hhd|hshld|family|fam|dwelling|menage|hogar|vivienda"
     rf"|haushalts?|huishouden|famiglia)({_NO}|nummer)*|h(id|hno)|houseid|iddomicilio"),
    ("identifier:national", rf".*(ssn|socsec|socialsec).*|(nin|nino|nid|nhs|national(insurance|identity)?"
     rf"|passport|dni|nif|nie|cpf|curp|rut|cedula|bsn|nir|aadhaa?r|tin|itin|tax|medicare){_NO}*"
     r"|codicefiscale|personnummer|idcard.*"),
    ("identifier:email", r".*email.*|correo.*|courriel"),
    ("identifier:licence", rf"(drivers?|driving)(lic|licen[cs]e){_NO}*"),
    ("birth_date", _born("(date|dt|dte|fecha|fec|data|datum|ymd)") + r"|dob.{0,8}(?<!day)(?<!year)"
     r"(?<!month)(?<![ymd])|dob(ymd|dmy|mdy)|born|birth|ddn|fnac|naissance|nacimiento|geburtstag|nele"),
    ("birth_year", _born("(year|yr|y|yy|yyyy|annee|an|ano|anio|anno|jahr|jaar)") + "|yob|jahrgang"),
    ("birth_month", _born("(month|mon|mnth|mth|mo|m|mm|mois|mes|mese|monat|maand)") + "|mob"),
    ("birth_day", _born("(day|dy|d|dd|jour|dia|giorno|tag|dag)")),
    ("category:birthplace", _born("(place|pl|town|city|lieu|lugar|local|luogo|ort|plaats)") + "|pob|bpl"),
    ("category:birth_country", _born("(country|state|pays|pais|land)") + "|cob"),
    ("year", "year|yr|yyyy|annee|ano|anio|anno|jahr|jaar"),
    ("month", "month|mon|mm|mois|mes|mese|monat|maand"),
    ("day", "day|dd|jour|dia|giorno|tag|dag"),
    ("age", r"(birth|calc|est)?age(years?|yrs?|y|lastbirthday|yearend|end)?|edad(anos)?|idade|alter|eta"
     r"|leeftijd|umri"),
    ("sex", r"(sex|gender|sexe|sexo|sesso|genero|genre|geschlecht|geslacht|gndr)(code|id)?|mf"),
    ("marital_status", r"mar(ital|st|stat|status).*|married|civilstat.*|(estado|etat|stato)(civile?"
     r"|matrimonial|conyugal)|situation(matrimoniale|familiale)|familienstand|burgerlijkestaat"),
    ("middle_name", rf"(middle|midl|mid|mdl|m|second|other){_NAME}|{_NAME}(middle|mid)|middle|mi"
     r"|(middle|midl|mid|m)(name)?init(ial)?s?|initials?|segundonombre|(deuxieme|second|autres?)prenoms?"
     r"|zweitervorname|second(forename|givenname)|patronymic|postnom"),
    ("first_name", rf"(first|frst|fst|given|fore|christian|f|personal){_NAME}|{_NAME}(first|frst|given)"
     r"|first|given|prenoms?|primernombre|nombrepila|primeironome|prenome|vornamen?|voorna(am|men)|imie"),
    ("last_name", rf"(last|lst|sur|family|l|s){_NAME}|{_NAME}(last|family)|last|surn|nomfamille"
     r"|(primer|segundo)?apellidos?([pm]aterno)?|[pm]aterno|sobrenome|cognome|nachname|familienname"
     r"|achternaam|nazwisko|secondsurname"),
    ("suffix", rf"{_NAME}?(suffix|sufx|sfx|suff){_NAME}?(lbl)?|generation"),
    ("full_name", rf"(full|whole|complete){_NAME}|namefull|nom(bre|e)?complet[oe]?|nombres?y?apellidos?"
     r"|apellidos?y?nombres?|nom(et)?prenoms?|prenoms?(et)?nom|first(name)?(and)?(last|sur)(name)?"),
    ("name", "names?|noms?|nombres?|nome|naam"),
    ("phone", rf"{_NO}?(full|cell|mobile|contact|day)?(tele?|phone|telephone|telefono?e?|telefoon|mobile"
     rf"|cell|celular|movil|portable|ph)({_NO}|nummer)*"),
    ("postcode", r"(zip|post|postal)(code)?|pcode|pcd|pc|cp|cep|cap|plz|pin(code)?|postleitzahl"
     r"|cod(e|igo)postal"),
    ("house_number", rf"(house|hse|street|st|building|bldg|address|addr|door|civic|h)(?!id|code|key){_NO}"
     r"|house|hausn(umme)?r|huisn(umme)?r|(numero|num|no)(rue|voie|casa|calle|exterior|civico)|civico"),
    ("unit", r"(unit|apt|apartment|flat|suite|appartement|apartamento|depto|piso|wohnung)"
     r"(no|nr|num|number)?|numerointerior"),
    ("street", rf"(street|st|road|thoroughfare){_NAME}?|(nom|nombre)?(rue|voie|calle|via|rua)|logradouro"
     r"|strasse|straat(naam)?"),
    ("address", r"(full|street|st|postal|physical)?(address|addr|add|adr|adresse|adres)(line|full)?"
     r"|direccion|domicilio|endereco|morada|indirizzo|anschrift"),
    ("cluster", rf"{_NO}?(cluster|clust|block|blk|blockcluster|ea|ed|psu|oa|enum(eration)?(area|district"
     rf"|dist)|outputarea|meshblock|segment|grappe|ilot|zd|conglomerado|manzana|segmento|ageb"
     rf"|setorcensitario|zahlbezirk){_NO}*"),
    *(
        (f"area:{topic}", rf"{_NO}?({words})({_NAME}|{_NO})?")
        for topic, words in {
            "town": "city|town|posttown|suburb|locality|ville|ciudad|cidade|citta|localidad|stadt|ort"
            "|wohnort|woonplaats|plaats",
            "municipality": "municipality|municipio|commune|comuna|comune|gemeinde|gemeente|township",
            "state": "state|province|prov|provincia|estado|uf|bundesland",
            "county": "county|departement|departamento|kreis|landkreis",
            "region": "region|regiao|regione",
            "district": "district|dist|distrito|bezirk|arrondissement|borough",
            "village": "village|aldea|pueblo|dorf|hamlet",
            "neighbourhood": "neighbou?rhood|barrio|bairro|colonia|quartier",
            "country": "country|pays|pais|land",
            "": "area|tract|ward|parish|sector|secteur|cellule|zone|zona|precinct|canton|subcounty"
            "|subdistrict|location|sublocation|division|constituency|lga|lsoa|msoa|blockgroup|ds",
        }.items()
    ),
    ("category:race", r"(race|raza|raca).*"),
    ("category:ethnicity", r"(ethnic|etnia|ethnie|hispan).*"),
    ("category:occupation", r"occupation|occ|job|profession|ocupacion|profesion|profissao|beruf|beroep"),
    ("number", "no|nr|num|number|numero"),
    ("id", rf"{_NO}|(rec|record|row|line|unique|u|uu|gu|p|pers|ind|indiv|case|entity|subject|simulant"
     rf"|seq|sequence|serial|true|truth|s|obs){_NO}+|id(persona|personne|registro)|index|idx|row|seq"
     r"|record|rec|pk|folio|identifiant|identificador|unnamed|entity|truth|lfdnr|pid[a-z]"),
]  # fmt: skip

"""What headers call things, in the larger European languages and a few others, in Latin letters.

Each line of the table is a meaning and then its patterns, any of which must match a header's
words run together once the filler is gone. The first meaning to match wins. A meaning is a role,
a role with a topic after a colon, `ignore`, or one of those that the values must settle: `name`,
`birth`, `year`, `month`, `day`, `number`, `line` (a person's number in a household) and
`structure` (a building or dwelling, which may hold several households).
"""

import re

_FILLER = """
    of the de del du des da do di la le el van res residence residential home current person
    persons respondent resp individual patient student voter census cen survey pes ccs svy std
    clean cleaned raw reported txt text str val value desc description label cd abbrv abbr at in
    to is your usual
"""
_HEAD = """
    head heads hoh hhh householder chef jefe jefa chefe capofamiglia husband husbands groom epoux
    mari esposo marido marito ehemann
"""
_ANOTHER_PERSON = """
    father fathers mother mothers spouse spouses wife wifes partner parent bride epouse conjoint
    conjointe esposa conyuge conjuge moglie ehefrau echtgenote
    guardian kin padre madre pere mere maiden alias aka former previous prev prior old
    mail mailing employer work business school nick nickname mae pai mutter vater
"""
FILLER = frozenset(_FILLER.split())
HEAD = frozenset(_HEAD.split())
ANOTHER_PERSON = HEAD | frozenset(_ANOTHER_PERSON.split())
"""A column with one of these words is not the person's own present name or home."""
BIRTH_ROOT = re.compile(
    "birth|geb[ou]{1,2}r|naiss|nasc|nacim|fod[es][el]|urodz|naroz|rozhd|dogum|syntym|szulet|lahir"
    "|chusheng|shengnian|saengnyeon|myld|mylad"
)

_NAME = "(name?s?|nm|nme|n)"
_NO = "(id|no|nr|num|nbr|number|numero|nummer|code|key|serial|ref|identifier)"
_BIRTH = (
    "(birth|brth|born|bth|dob|b|naissance|naiss|nais|nacimiento|nac|nascimento|nasc|nascita"
    "|geburts?|geb|geboorte)"
)


def _born(words: str) -> str:
    part = f"({'|'.join(words.split())})"
    return f"{_BIRTH}{part} {part}{_BIRTH}"


def _coded(words: str) -> str:
    return f"{_NO}?({'|'.join(words.split())})({_NAME}|{_NO}*)"


_TABLE = f"""
weight .*(weight|wgt|wght)s? (per|hh|samp|final|design|base)?wt pw peso poids gewicht
    (final|design|sampl(e|ing))(weight|wgt).* ponderat?(ion|dor) .*expansion(factor)?
    poids(de)?(sondage|final) peso(muestral|amostral|final) fac(tor)?exp
mover_status .*movers?(status|stat|code|type|flag)? (move|moving|mobility)stat(us)?
    statut(de)?(mobilite|demenagement) (condicion|estado)(de)?(movilidad|mudanza)
ignore gps.* .*coord.* x y easting northing
    (geo)?(lat|latitude|lon|long|lng|longitude|altitude) source(dataset|file)? dataset wave round
    .*(interview|enumerator|timestamp|created|updated|modified|snapshot|loaddate|loaddt).*
    file(name)? batch page sheet (is|true)?(match|dup|duplicate|link)(ed|es)? title salutation
    (name)?prefix prefixname notes? comments? remarks?
other (relative|relation|contact)s?name
relationship (hh|household)?(relat|reln|relship|rship).* rel(head|hh|hoh|code)? parentesco.*
    lien.* verwandt.* kinship
line (hh|household|member|roster)?(line|ligne|linea|linha){_NO}* ln lno pno perno pnum persno
    (num|nro)per
    {_NO}?(ligne|linea|linha|ordre|orden|ordem) roster{_NO}+ (member|person|pers)(no|nr|num|number)
id (hh|household)member{_NO}+
structure {_NO}?(structure|struct|dwelling|dwellingunit|housingunit|vivienda|viv|logement){_NO}*
    {_NO}?(compound|concession|batiment|edificio|censushouse){_NO}* (du|hu){_NO}+
household h(id|hno) houseid iddomicilio {_NO}?(household|hh|hhld|hhold|hhd|hshld){_NO}*
    {_NO}?(family|fam|menage|hogar|hog|haushalts?|huishouden|famiglia){_NO}*
identifier:national ssn.* .*ssn .*(socsec|socialsec).* codicefiscale personnummer idcard.*
    {_coded("nin nino nid nhs national(insurance|identity)? passport dni nif nie cpf curp rut")}
    {_coded("cedula bsn nir aadhaa?r tin itin tax medicare")}
identifier:email .*email.* correo.* courriel
identifier:licence (drivers?|driving)(lic|licen[cs]e){_NO}*
last_name nom(usage|naissance) geburtsname birth(sur|last)name
birth_date {_born("date dt dte fecha fec data datum ymd dmy mdy")} dob born birth ddn fnac
    naissance nacimiento nele nee geboren
birth_year {_born("year yr y yy yyyy annee an ano anio anno jahr jaar")} yob jahrgang byear
birth_month {_born("month mon mnth mth mo m mm mois mes mese monat maand")} mob
birth_day {_born("day dy d dd jour dia giorno tag dag")}
category:birthplace {_born("place pl town city lieu lugar local luogo ort plaats")} pob bpl
category:birth_country {_born("country state pays pais land")} cob
year year yr yyyy aaaa rok annee ano anio anno jahr jaar
month month mon mm mois mes mese monat maand
day day dd gg jj jour dia giorno tag dag
age (birth|calc|est)?age(years?|yrs?|y|lastbirthday|yearend|end)? edad(anos)? idade alter eta
    leeftijd wiek vek alder ika yas vozrast umur usia nianling
sex {_coded("sex gender sexe sexo sesso genero genre geschlecht geslacht gndr")} mf
    geschl plec pohlavi kon kjonn sukupuoli cinsiyet pol jeniskelamin xingbie seongbyeol ljns
marital_status mar(ital|st|stat|status).* married civilstat.* familienstand burgerlijkestaat
    (estado|etat|stato)(civile?|matrimonial|conyugal) situation(matrimoniale|familiale)
middle_name (middle|midl|mid|mdl|m|second|other){_NAME} {_NAME}(middle|mid) middle mi
    (middle|midl|mid|m)(name)?init(ial)?s? initials? segundonombre zweitervorname patronymic
    (deuxieme|second|autres?)prenoms? second(forename|givenname) postnom otchestvo drugieimie
first_name (first|frst|fst|given|fore|christian|f|personal){_NAME} {_NAME}(first|frst|given)
    first given prenoms? primernombre nombrepila primeironome prenome vornamen? voorna(am|men)
    rufname prenomusuel imie imya jmeno fornamn fornavn etunimi adi keresztnev prenume
    onoma
last_name (last|lst|sur|family|l|s){_NAME} {_NAME}(last|family) last surn nomfamille sobrenome
    (primer|segundo)?apellidos?([pm]aterno)? [pm]aterno cognome nachname familienname
    achternaam secondsurname famname nazwisko familiya prijmeni
    efternamn e[ft]ternavn sukunimi soyadi? vezeteknev eponymo
suffix {_NAME}?(suffix|sufx|sfx|suff){_NAME}?(lbl)?
full_name (full|whole|complete){_NAME} namefull nom(bre|e)?complet[oe]? nombres?y?apellidos?
    apellidos?y?nombres? nom(et)?prenoms? prenoms?(et)?nom first(name)?(and)?(last|sur)(name)?
    nominativo fio adi?soyadi? namalengkap xingming shiming seongmyeong
name names? noms? nombres? nome naam na[mv]n nama
phone {_NO}?(full|cell|mobile|contact|day)?(tele?|phone|telephone|telefono?e?|telefoon){_NO}*
    {_coded("mobile cell celular movil portable")} puhelin dianhua
postcode (zip|post|postal)(code|cd)? pcode pcd pc cp cep cap plz pincode postleitzahl
    cod(e|igo)postal kodpocztowy postn(umme)?r postinumero postakodu psc
house_number (house|hse|street|st|building|bldg|address|addr|door|civic|h)(no|nr|num|nbr|number)
    house hausn(umme)?r huisn(umme)?r (numero|num|no)(rue|voie|casa|calle|exterior|civico) civico
    nrdomu dom
unit (unit|apt|apartment|flat|suite|appartement|apartamento|piso|wohnung)(no|nr|num|number)?
    numerointerior mieszkanie nrlokalu kvartira
street (street|st|road|thoroughfare){_NAME}? (nom|nombre|libelle)?(rue|voie|calle|via|rua)
    logradouro
    strasse straat(naam)? ulic[ae] ulitsa gata katu sokak
address (full|street|st|postal|physical)?(address|addr|add|adr|adresse|adres)(line|full)?
    direccion domicilio endereco morada indirizzo anschrift (gatu)?adress osoite alamat
    dezhi zhusuo juso
cluster {_coded("cluster clust block blk blockcluster ea psu outputarea meshblock segment")}
    {_coded("enum(eration)?(area|district|dist) grappe ilot zd conglomerado manzana segmento")}
    {_coded("ageb setorcensitario zahlbezirk")} (ed|oa){_NO} oa
area:town {_coded("city town posttown suburb locality ville ciudad cidade citta localidad")}
    {_coded("stadt ort wohnort woonplaats plaats miasto miejscowosc gorod")}
    postort sehir
area:municipality {_coded("municipality municipio commune comuna comune gemeinde gemeente")}
area:state {_coded("state province prov provincia estado uf bundesland")}
area:county {_coded("county departement departamento kreis landkreis")}
area:region {_coded("region regiao regione")}
area:district {_coded("district dist distrito bezirk arrondissement borough")}
area:village {_coded("village aldea pueblo dorf hamlet")}
area:neighbourhood {_coded("neighbou?rhood barrio bairro colonia quartier")}
area:country {_coded("country pays pais land")}
area {_coded("area tract ward parish sector secteur cellule zone zona precinct canton township")}
    {_coded("subcounty subdistrict sublocation division constituency lga lsoa msoa blockgroup")}
category:race (race|raza|raca).*
category:ethnicity (ethnic|etnia|ethnie|hispan).*
category:occupation occupation occ job profession ocupacion profesion profissao beruf beroep
number no nr num number numero
id {_NO} member{_NO}+ id(persona|personne|registro) index idx row seq record rec pk
    folio identifiant
    identificador unnamed entity truth lfdnr
    (rec|record|row|line|unique|u|uu|gu|p|pers|ind|indiv|case|entity|simulant|subject){_NO}+
    (seq|sequence|serial|true|truth|obs|reg|registration){_NO}+
"""

MEANINGS = [
    (meaning, "|".join(patterns))
    for meaning, *patterns in map(str.split, re.split(r"\n(?! )", _TABLE.strip()))
]

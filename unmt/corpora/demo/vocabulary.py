"""The demo's model-written words: their forms in each language, and which of them make sense together.

Table columns are English | German | Czech | selection. Only the forms that the grammar uses are listed.
German genders are m, f, n; Czech adds i, the inanimate masculine.
"""

from dataclasses import dataclass

# singular, plural | gender, nominative, oblique, plural | gender, nominative, accusative and instrumental in
# the singular, then the plural | kinds. The order is that of frequency as a subject.
_BEINGS = """
man men | m Mann Mann Männer | m muž muže mužem muži muže muži | adult
woman women | f Frau Frau Frauen | f žena ženu ženou ženy ženy ženami | adult
dog dogs | m Hund Hund Hunde | m pes psa psem psi psy psy | pet hunter
boy boys | m Junge Jungen Jungen | m chlapec chlapce chlapcem chlapci chlapce chlapci | youth
girl girls | n Mädchen Mädchen Mädchen | f dívka dívku dívkou dívky dívky dívkami | youth
teacher teachers | m Lehrer Lehrer Lehrer | m učitel učitele učitelem učitelé učitele učiteli | adult scholar
cat cats | f Katze Katze Katzen | f kočka kočku kočkou kočky kočky kočkami | pet hunter
farmer farmers | m Bauer Bauern Bauern | m sedlák sedláka sedlákem sedláci sedláky sedláky | adult manual
pupil pupils | m Schüler Schüler Schüler | m žák žáka žákem žáci žáky žáky | youth scholar
doctor doctors | m Arzt Arzt Ärzte | m lékař lékaře lékařem lékaři lékaře lékaři | adult scholar
horse horses | n Pferd Pferd Pferde | m kůň koně koněm koně koně koňmi | livestock
grandma grandmas | f Oma Oma Omas | f babička babičku babičkou babičky babičky babičkami | adult host
mason masons | m Maurer Maurer Maurer | m zedník zedníka zedníkem zedníci zedníky zedníky | adult manual
tourist tourists | m Tourist Touristen Touristen | m turista turistu turistou turisté turisty turisty | adult
cook cooks | m Koch Koch Köche | m kuchař kuchaře kuchařem kuchaři kuchaře kuchaři | adult host
bird birds | m Vogel Vogel Vögel | m pták ptáka ptákem ptáci ptáky ptáky | prey singer
soldier soldiers | m Soldat Soldaten Soldaten | m voják vojáka vojákem vojáci vojáky vojáky | adult manual
aunt aunts | f Tante Tante Tanten | f teta tetu tetou tety tety tetami | adult singer
cow cows | f Kuh Kuh Kühe | f kráva krávu krávou krávy krávy kravami | livestock
neighbour neighbours | m Nachbar Nachbarn Nachbarn | m soused souseda sousedem sousedé sousedy sousedy | adult
fox foxes | m Fuchs Fuchs Füchse | f liška lišku liškou lišky lišky liškami | hunter
rabbit rabbits | n Kaninchen Kaninchen Kaninchen | m králík králíka králíkem králíci králíky králíky | prey
"""

# singular, plural | gender, singular, plural | gender, accusative singular, plural | adjectives.
# Mass nouns have no plural.
_THINGS = """
apple apples | m Apfel Äpfel | n jablko jablka | red green sweet small
cake cakes | m Kuchen Kuchen | i dort dorty | sweet big excellent
egg eggs | n Ei Eier | n vejce vejce | fresh white small
bread - | n Brot - | i chléb - | fresh white cheap
soup - | f Suppe - | f polévku - | hot excellent cold
meat - | n Fleisch - | n maso - | fresh expensive cold
cheese - | m Käse - | i sýr - | excellent expensive yellow
grass - | n Gras - | f trávu - | green fresh
water - | n Wasser - | f vodu - | cold clean
milk - | f Milch - | n mléko - | fresh cold hot
coffee - | m Kaffee - | f kávu - | black hot sweet
tea - | m Tee - | i čaj - | hot green black
beer - | n Bier - | n pivo - | cold cheap dark
wine - | m Wein - | n víno - | red white expensive sweet
book books | n Buch Bücher | f knihu knihy | interesting new old famous
letter letters | m Brief Briefe | i dopis dopisy | long short important
poem poems | n Gedicht Gedichte | f báseň básně | short sad beautiful
song songs | n Lied Lieder | f píseň písně | cheerful sad famous old
picture pictures | n Bild Bilder | i obraz obrazy | beautiful modern expensive
car cars | n Auto Autos | n auto auta | new expensive blue dirty
bicycle bicycles | n Fahrrad Fahrräder | n kolo kola | old blue cheap
table tables | m Tisch Tische | i stůl stoly | heavy long big
chair chairs | m Stuhl Stühle | f židli židle | modern old white
window windows | n Fenster Fenster | n okno okna | dirty big small
bag bags | f Tasche Taschen | f tašku tašky | heavy black big
key keys | m Schlüssel Schlüssel | i klíč klíče | small important old
ball balls | m Ball Bälle | i míč míče | yellow red new
stone stones | m Stein Steine | i kámen kameny | heavy small black
shirt shirts | n Hemd Hemden | f košili košile | clean white blue dirty
coat coats | m Mantel Mäntel | i kabát kabáty | long black expensive
hat hats | m Hut Hüte | i klobouk klobouky | green black yellow
house houses | n Haus Häuser | i dům domy | new big modern
bridge bridges | f Brücke Brücken | i most mosty | long new important
"""

# noun, preposition of location, of goal | gender, noun, the same prepositions | gender, location, goal |
# adjectives
_PLACES = """
park in to | m Park in in | i v parku do parku | big beautiful green
garden in to | m Garten in in | f na zahradě na zahradu | small beautiful green
kitchen in into | f Küche in in | f v kuchyni do kuchyně | clean modern small
forest in into | m Wald in in | i v lese do lesa | dark big green
city in to | f Stadt in in | n v městě do města | big foreign old
village in to | n Dorf in in | f v vesnici do vesnice | small old beautiful
school at to | f Schule in zu | f v škole do školy | new modern famous
market at to | m Markt auf auf | i na trhu na trh | famous big cheap
shop in to | m Laden in in | i v obchodě do obchodu | cheap expensive small
restaurant in to | n Restaurant in in | f v restauraci do restaurace | expensive excellent famous
library in to | f Bibliothek in in | f v knihovně do knihovny | old modern big
office in to | n Büro in in | f v kanceláři do kanceláře | modern dark new
street in into | f Straße auf auf | f na ulici na ulici | long dark dirty
meadow in to | f Wiese auf auf | f na louce na louku | green beautiful
river by to | m Fluss an zu | f u řeky k řece | cold clean dirty
lake by to | m See an zu | n u jezera k jezeru | blue clean big
factory in to | f Fabrik in in | f v továrně do továrny | old dirty new
theatre in to | n Theater in in | n v divadle do divadla | famous new small
"""

# base | base | masculine nominative | the kinds of being it describes
_ADJECTIVES = """
young | jung | mladý | adult livestock
old | alt | starý | adult pet livestock
small | klein | malý | youth pet prey
big | groß | velký | livestock hunter
tired | müde | unavený | manual scholar livestock
hungry | hungrig | hladový | hunter youth manual
clever | klug | chytrý | scholar youth hunter
strong | stark | silný | manual horse man
cheerful | fröhlich | veselý | youth host tourist neighbour
sad | traurig | smutný | youth woman aunt
friendly | freundlich | přátelský | adult dog
famous | berühmt | slavný | cook doctor
foreign | ausländisch | zahraniční | tourist pupil soldier
beautiful | schön | krásný | woman horse bird
black | schwarz | černý | pet livestock prey
white | weiß | bílý | pet livestock prey
new | neu | nový | teacher neighbour doctor
excellent | ausgezeichnet | výborný | cook teacher pupil
yellow | gelb | žlutý | bird
blue | blau | modrý | bird
red | rot | červený |
green | grün | zelený |
dark | dunkel | tmavý |
sweet | süß | sladký |
fresh | frisch | čerstvý |
hot | heiß | horký |
cold | kalt | studený |
clean | sauber | čistý |
dirty | schmutzig | špinavý |
cheap | billig | levný |
expensive | teuer | drahý |
long | lang | dlouhý |
short | kurz | krátký |
heavy | schwer | těžký |
modern | modern | moderní |
important | wichtig | důležitý |
interesting | interessant | zajímavý |
"""

# infinitive, third person singular (Czech: and plural). German's plural is its infinitive.
_VERBS = """
eat eats | essen isst | jíst jí jedí
devour devours | fressen frisst | žrát žere žerou
drink drinks | trinken trinkt | pít pije pijí
make makes | kochen kocht | vařit vaří vaří
bake bakes | backen backt | péct peče pečou
buy buys | kaufen kauft | kupovat kupuje kupují
sell sells | verkaufen verkauft | prodávat prodává prodávají
read reads | lesen liest | číst čte čtou
write writes | schreiben schreibt | psát píše píšou
sing sings | singen singt | zpívat zpívá zpívají
paint paints | malen malt | malovat maluje malují
repair repairs | reparieren repariert | opravovat opravuje opravují
build builds | bauen baut | stavět staví stavějí
clean cleans | putzen putzt | čistit čistí čistí
wear wears | tragen trägt | nosit nosí nosí
seek seeks | suchen sucht | hledat hledá hledají
throw throws | werfen wirft | házet hází házejí
feed feeds | füttern füttert | krmit krmí krmí
chase chases | jagen jagt | honit honí honí
watch watches | beobachten beobachtet | pozorovat pozoruje pozorují
visit visits | besuchen besucht | navštěvovat navštěvuje navštěvují
work works | arbeiten arbeitet | pracovat pracuje pracují
sleep sleeps | schlafen schläft | spát spí spí
sit sits | sitzen sitzt | sedět sedí sedí
wait waits | warten wartet | čekat čeká čekají
dance dances | tanzen tanzt | tančit tančí tančí
go goes | gehen geht | chodit chodí chodí
run runs | laufen läuft | běhat běhá běhají
drive drives | fahren fährt | jezdit jezdí jezdí
say says | sagen sagt | říkat říká říkají
know knows | wissen weiß | vědět ví vědí
hope hopes | hoffen hofft | doufat doufá doufají
want wants | wollen will | chtít chce chtějí
must must | müssen muss | muset musí musejí
can can | können kann | moct může můžou
"""

_TIMES = """
in the morning | morgens | ráno
in the evening | abends | večer
sometimes | manchmal | někdy
every day | jeden Tag | každý den
on Sunday | am Sonntag | v neděli
usually | gewöhnlich | obvykle
in summer | im Sommer | v létě
on Wednesday | am Mittwoch | ve středu
in winter | im Winter | v zimě
"""

_FUNCTION_WORDS = """
two | zwei | dva
three | drei | tři
four | vier | čtyři
that | dass | že
while | während | zatímco
quickly | schnell | rychle
slowly | langsam | pomalu
quietly | leise | tiše
loudly | laut | hlasitě
patiently | geduldig | trpělivě
peacefully | friedlich | klidně
"""


@dataclass(frozen=True, eq=False)
class Word:
    """One table row. The comment above each table says what its forms and tags are."""

    en: list[str]
    de: list[str]
    cs: list[str]
    tags: list[str]


def _read(table: str) -> list[Word]:
    rows = ([column.split() for column in f"{line}|".split("|")] for line in table.strip().splitlines())
    return [Word(*row[:4]) for row in rows]


def _by_name(table: str) -> dict[str, Word]:
    return {word.en[0]: word for word in _read(table)}


BEINGS = _by_name(_BEINGS)
THINGS = _by_name(_THINGS)
PLACES = _by_name(_PLACES)
ADJECTIVES = _by_name(_ADJECTIVES)
VERBS = _by_name(_VERBS)
FUNCTION_WORDS = _by_name(_FUNCTION_WORDS)
TIMES = _read(_TIMES)

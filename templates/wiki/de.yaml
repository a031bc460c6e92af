language: de
languageName: German
current: Aktueller Stand
properties: Eigenschaften
timeline: Zeitleiste
notes: Notizen
types: [person, projekt, konzept, ort, werkzeug]
months: [Januar, Februar, März, April, Mai, Juni, Juli, August, September, Oktober, November, Dezember]
superseded: überholt
seeAlso: Deine eigene Notiz
session: Sitzung
line: Zeile
indexTitle: somora-Wiki Index
lastUpdate: Letztes Update
other: Sonstiges
recent: Letzte Updates
logTitle: Wiki-Log
reports: logs/berichte
structureFile: _struktur.md
structureTitle: Aufbau des Wikis
structureIntro: >-
  Ein Ordner enthält eine Art von Seiten. Ändere einen Zweck oder ergänze eine Zeile,
  und neue Seiten werden danach abgelegt. Ein Ordner ohne Zweck bekommt keine neuen Seiten.
columns: [Ordner, Zweck, Herkunft, seit]
undescribed: (noch keine Beschreibung)
twins: Namen in mehreren Ordnern
mapExisting: "Vorhandene Ordner:"
mapTemplate: "Ordner, die du anlegen darfst:"
mapExamples: "Seiten haben Pfade wie:"
mapRules: |-
  Regeln:
  - Ein Ordner steht für eine Art von Seiten, nie für ein Thema.
  - Lege eine Seite in einen Ordner, der mit Zweck aufgeführt ist.
  - Passt keine Art, nenne einen neuen Ordner und sage in einem Satz, welche Art von Seiten er enthält.
  - Ordner gehen höchstens eine Ebene tief: ordner/unterordner.
  - Ein datierter Bericht ist ein Eintrag in der Zeitleiste seines Projekts, keine Seite.
folders:
  - {path: personen, type: person, purpose: "Je eine Seite für jeden Menschen.", aliases: [kontakte, leute, menschen]}
  - {path: unternehmen, type: unternehmen, purpose: "Je eine Seite für Firmen, Lieferanten und andere Organisationen.", aliases: [firmen]}
  - {path: projekte, type: projekt, purpose: "Je eine Seite für Vorhaben mit Ziel und Ende; Fortschritte stehen in ihrer Zeitleiste."}
  - {path: infrastruktur, purpose: "Technik und Dienste, die in keinen Unterordner passen.", aliases: [homelab, netzwerk]}
  - {path: infrastruktur/geraete, type: geraet, purpose: "Je eine Seite für jedes Gerät.", aliases: [hardware]}
  - {path: infrastruktur/hosts, type: host, purpose: "Je eine Seite für Server und virtuelle Maschinen.", aliases: [server]}
  - {path: infrastruktur/dienste, type: dienst, purpose: "Je eine Seite für Software, die dauerhaft läuft."}
  - {path: infrastruktur/konten, purpose: "Je eine Seite für Konten bei Online-Anbietern; nie Passwörter.", aliases: [zugaenge]}
  - {path: finanzen, purpose: "Geldangelegenheiten, die in keinen Unterordner passen."}
  - {path: finanzen/konten, purpose: "Je eine Seite für Bankkonten und Karten."}
  - {path: finanzen/depot, purpose: "Je eine Seite für gehaltene oder beobachtete Wertpapiere.", aliases: [aktien, portfolio, watchlist, investment, investments]}
  - {path: finanzen/krypto, purpose: "Je eine Seite für Coins und Wallets."}
  - {path: finanzen/immobilien, purpose: "Je eine Seite für Immobilien, die der Geldanlage dienen."}
  - {path: finanzen/kredite, purpose: "Je eine Seite für aufgenommene oder vergebene Kredite."}
  - {path: besitz, type: besitz, purpose: "Je eine Seite für Dinge zum eigenen Gebrauch, etwa ein Auto.", aliases: [fahrzeuge, autos]}
  - {path: orte, type: ort, purpose: "Je eine Seite für Häuser, Standorte, Städte und Reiseziele.", aliases: [standorte]}
  - {path: ereignisse, type: ereignis, purpose: "Je eine Seite für Reisen, Vorfälle und Anlässe mit Datum.", aliases: [reisen, vorfall, vorfaelle, sicherheit, termine]}
  - {path: wissen, purpose: "Sachwissen, das zu keiner Person und keiner Firma gehört.", aliases: [werkzeuge, tools]}
  - {path: wissen/konzepte, type: konzept, purpose: "Je eine Seite, die einen Begriff oder eine Idee erklärt."}
  - {path: wissen/anleitungen, type: anleitung, purpose: "Je eine Seite für Abläufe, Schritt für Schritt.", aliases: [runbooks, howto, skills]}
  - {path: wissen/vergleiche, type: vergleich, purpose: "Je eine Seite, die Möglichkeiten gegeneinander abwägt."}
  - {path: regeln, type: regel, purpose: "Dauerhafte Anweisungen, Vorlieben und Abmachungen.", aliases: [praeferenzen, vorgaben, recht, rechtliches, vereinbarungen]}
  - {path: agenten, type: agent, purpose: "Je ein Profil für jeden Agenten; nicht seine Berichte."}
  - {path: privat, purpose: "Privatleben: Gesundheit, Wohnen, Haustiere, Hobbys und Interessen.", aliases: [haustiere, tiere, interessen, hobbys, wohnen, gesundheit]}

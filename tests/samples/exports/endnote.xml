<?xml version="1.0" encoding="UTF-8" ?><xml><records>
<record><rec-number>1</rec-number><titles><title><style face="normal">Sjögren at school</style></title><secondary-title>Journal of Asthma</secondary-title></titles>
<dates><year>2020</year></dates><accession-num>123</accession-num><electronic-resource-num>10.1234/x.1</electronic-resource-num>
<abstract>Children with gout took vitamin B<style face="subscript">12</style>.</abstract></record>
<record><rec-number>2</rec-number><titles><title>Sore toes</title></titles></record>
</records></xml>

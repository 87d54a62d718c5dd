<?xml version="1.0"?>
<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID Version="1">1</PMID><Article><Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate></JournalIssue></Journal>
<ArticleTitle>β <i>gout</i></ArticleTitle><Abstract><AbstractText Label="AIM">No &lt;5.</AbstractText></Abstract><AuthorList><Author><LastName>Doe</LastName></Author></AuthorList></Article></MedlineCitation>
<PubmedData><History><PubMedPubDate/></History></PubmedData></PubmedArticle><DeleteCitation><PMID Version="1">2</PMID></DeleteCitation></PubmedArticleSet>

<SupplementalRecordSet>
<SupplementalRecord SCRClass="1"><SupplementalRecordUI>C21</SupplementalRecordUI><SupplementalRecordName><String>lysine aspirin</String></SupplementalRecordName>
<HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D2</DescriptorUI></DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList></SupplementalRecord>
<SupplementalRecord SCRClass="2"><SupplementalRecordUI>C22</SupplementalRecordUI><SupplementalRecordName><String>ABC protocol</String></SupplementalRecordName>
<HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D2</DescriptorUI></DescriptorReferredTo></HeadingMappedTo><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D4</DescriptorUI></DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList></SupplementalRecord>
<SupplementalRecord SCRClass="3"><SupplementalRecordUI>C13</SupplementalRecordUI><SupplementalRecordName><String>Aspirin gout</String></SupplementalRecordName>
<HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D1</DescriptorUI></DescriptorReferredTo></HeadingMappedTo><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D2</DescriptorUI></DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList></SupplementalRecord>
<SupplementalRecord SCRClass="4"><SupplementalRecordUI>C34</SupplementalRecordUI><SupplementalRecordName><String>Bacillus inventus</String></SupplementalRecordName>
<HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D3</DescriptorUI></DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList></SupplementalRecord>
<SupplementalRecord SCRClass="1"><SupplementalRecordUI>C51</SupplementalRecordUI><SupplementalRecordName><String>inventumab</String></SupplementalRecordName>
<HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D5</DescriptorUI></DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList></SupplementalRecord>
</SupplementalRecordSet>
